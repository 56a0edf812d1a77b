"""The page, in Chromium, against the real command."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = '<img src="/x" onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH.")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Open a tab. The test fails if a script does, or if anything is fetched from elsewhere."""
    faults = []
    with browser.new_context() as context:

        def open_tab(link):
            tab, origin = context.new_page(), link.partition("?")[0]
            tab.on("pageerror", lambda error: faults.append(error))
            tab.on("request", lambda request: origin in request.url or faults.append(request.url))
            tab.goto(link)
            return tab

        yield open_tab
    assert not faults


def press(tab, *keys):
    for key in keys:
        tab.keyboard.press(key)


def test_load_review_undo_and_export_from_the_keyboard(launch, visit, pack, tmp_path):
    server, file = launch(pack), tmp_path / "reports.tsv"
    file.write_text(
        f"id\ttext\n{MARKUP}\tLeft effusion. {MARKUP}\nhedged\tPossible pneumothorax.\nclear\tNo effusion.\n"
    )
    tab = visit(server.link)
    expect(tab.locator(".empty")).to_be_visible()
    assert "token" not in tab.url
    tab.click("#open-load")
    tab.set_input_files("#files", file)
    tab.click("#start-load")
    expect(tab.locator("#heading")).to_contain_text("hedged")

    press(tab, "Enter")
    expect(tab.locator("#message")).to_have_text("Settle pneumothorax first.")
    press(tab, "1", "Enter")
    expect(tab.locator("#text")).to_have_text(f"Left effusion. {MARKUP}")
    expect(tab.locator("#text .term")).to_have_text("effusion")
    assert tab.locator("img").count() == 0
    press(tab, "ArrowRight", "1", "Enter", "u", "u")
    expect(tab.locator("#answers .done")).to_have_count(0)
    expect(tab.locator("#message")).to_contain_text("Undone")
    press(tab, "Enter")
    expect(tab.locator("#heading")).to_contain_text("clear")

    tab.click("#open-export")
    expect(tab.locator("#command")).to_contain_text("--label effusion,pneumothorax")
    with tab.expect_download() as download:
        tab.click("#download")
    header, first, second = download.value.path().read_text().splitlines()
    assert header.startswith("id,text,effusion,pneumothorax,")
    assert ",1,0," in first
    assert second.startswith("hedged,Possible pneumothorax.,0,1,")
    tab.reload()
    expect(tab.locator(".row .id")).to_have_text(["clear"])


def test_a_second_tab_and_a_lost_server_never_show_as_saved(launch, visit, trained):
    server = launch(trained, token="chosen")
    server.load({"a": "Clear lungs."})
    first = visit(server.link)
    first.fill("[name=token]", "chosen")
    press(first, "Enter")
    expect(first.locator("#heading")).to_contain_text("a")
    second = visit(server.link)
    expect(second.locator("#heading")).to_contain_text("a")
    press(first, "1")
    expect(first.locator("#message")).to_have_text("Saved a")
    first.click("#open-export")
    expect(first.locator("#command")).to_contain_text("train REPORTS --labels reviewed.csv --label label")
    expect(first.locator("#command")).to_contain_text("--out model-2")
    expect(first.locator("#recipe")).to_be_visible()

    press(second, "2")

    expect(second.locator("#message")).to_contain_text("Not saved. This report was changed in another tab.")
    expect(second.locator(".answer .value")).to_have_text("abnormal")
    server.process.kill()
    server.process.wait()
    press(second, "2")
    expect(second.locator("#message")).to_have_text("Not saved. The server does not answer.")
    expect(second.locator(".answer .value")).to_have_text("abnormal")


def test_a_stager_shows_its_rules_on_japanese_and_takes_typed_labels(launch, visit):
    server = launch("lung-tnm8")
    sentence = "右肺上葉に長径35mmの腫瘤を認め、肺癌を疑います。"
    text = f"𠮷𠮷について。{sentence}胸水はありません。"
    answers = server.http.post("/v1/classify", json={"reports": [{"text": text}]}).json()["results"][0][
        "answers"
    ]
    server.load({str(number): text for number in range(250)})
    tab = visit(server.link)
    expect(tab.locator(".answer")).to_have_count(4)
    tab.locator(".answer .name").first.click()
    press(tab, "c")
    expect(tab.locator("#finder")).to_be_focused()
    press(tab, "t", "3", "Enter")
    expect(tab.locator(".answer .value").first).to_have_text("T3")
    press(tab, "Enter")
    expect(tab.locator("#message")).to_have_text("Settle stage first.")
    tab.locator(".row").last.scroll_into_view_if_needed()
    expect(tab.locator(".row").nth(120)).to_be_attached()

    tab.click("#show-paste")
    tab.fill("#pasted", text)

    expect(tab.locator("#heading")).to_contain_text("Pasted report")
    tab.locator(".answer .name").first.click()
    assert tab.locator("#text .pointed").all_text_contents() == [sentence]
    expect(tab.locator("#text")).to_have_attribute("lang", "ja")
    expect(tab.locator(".rule")).to_have_text([answer["rule"] for answer in answers.values()])
