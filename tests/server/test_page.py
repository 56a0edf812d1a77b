"""The page, in Chromium, against the real command. Only real keys and clicks: `fill` sends no key events."""

import pytest

import radsift

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)

MARKUP = '<img src="/x" onerror="document.title=1">'


@pytest.fixture
def visit(browser):
    """Open a tab. The test fails if a script does, or if anything is fetched from elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1024, "height": 700}) as context:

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


def write(tab, field, text):
    tab.click(field)
    tab.keyboard.type(text)


def pick(tab, menu, start):
    """Open the menu, type the start of an option, and take it."""
    write(tab, menu, f"{start}\n")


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
    write(first, "[name=token]", "wrong\n")
    expect(first.get_by_role("alert")).to_contain_text("That token is wrong.")
    write(first, "[name=token]", "chosen\n")
    expect(first.locator("#heading")).to_contain_text("a")
    second = visit(server.link)
    expect(second.locator("#heading")).to_contain_text("a")
    press(first, "1")
    expect(first.locator("#message")).to_have_text("Saved a")
    first.click("#open-export")
    expect(first.locator("#command")).to_contain_text("train REPORTS --labels reviewed.csv --label label")
    expect(first.locator("#command")).to_contain_text("--out model-2\nradsift serve model-2 --db ")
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
    expect(tab.locator(".answer .value").last).to_have_text("IIB")
    press(tab, "ArrowRight", "1")
    expect(tab.locator(".answer .value")).to_have_text(["T3", "N1", "M0", "IIIA"])
    press(tab, "ArrowRight", "1")
    expect(tab.locator(".answer .value")).to_have_text(["T3", "N1", "M1a", "IVA"])
    press(tab, "1", "1", "ArrowRight", "2")
    expect(tab.locator("#message")).to_have_text("This follows from T, N and M. To change it, correct those.")
    expect(tab.locator(".answer .value")).to_have_text(["T3", "N1", "M1c", "IVB"])
    tab.locator(".row").last.scroll_into_view_if_needed()
    expect(tab.locator(".row").nth(120)).to_be_attached()

    tab.click("#show-paste")
    write(tab, "#pasted", text)

    expect(tab.locator("#heading")).to_contain_text("Pasted report")
    tab.locator(".answer .name").first.click()
    assert tab.locator("#text .pointed").all_text_contents() == [sentence]
    expect(tab.locator("#text")).to_have_attribute("lang", "ja")
    expect(tab.locator(".rule")).to_have_text([answer["rule"] for answer in answers.values()])


def test_no_step_is_unseen_or_lost(launch, visit, pack):
    server = launch(pack)
    server.load(dict.fromkeys(("r1", "r2", "r3"), "No effusion."))
    first = visit(server.link)
    expect(first.locator("#heading")).to_have_text("r1")
    write(first, "#reviewer", "AB\n")
    first.dblclick("#accept", delay=150)
    expect(first.locator("#total")).to_have_text("2 reports to review")
    expect(first.locator("#heading")).to_have_text("r2")

    second = visit(server.link)
    expect(second.locator("#heading")).to_have_text("r2")
    pick(second, "#status", "Reviewed")
    expect(second.locator(".saved")).to_contain_text("by AB")
    first.reload()
    expect(first.locator("#heading")).to_have_text("r2")
    press(first, "u")
    expect(first.locator("#message")).to_have_text("Undone for r1: effusion, pneumothorax")
    expect(first.locator(".row .id")).to_have_text(["r1", "r2", "r3"])
    press(second, "Enter")
    expect(second.locator("#message")).to_contain_text("Not saved. This report was changed in another tab.")
    expect(second.locator("#answers .done")).to_have_count(0)

    first.click("#redo")
    expect(first.locator("#message")).to_contain_text("Redone for r1")
    assert server.exported("effusion", "reviewer") == {"r1": ("0", "AB")}


def test_searching_and_reviewing_one_finding(launch, visit):
    server = launch("chest-xray")
    texts = ["Large hiatal\nhernia.", "Probable left effusion.", "Possible effusion. Possible pneumonia."]
    server.load(dict(zip("abc", texts, strict=True)))
    tab = visit(server.link)
    expect(tab.locator(".row")).to_have_count(3)
    assert tab.locator("#search").bounding_box()["width"] > 200
    press(tab, "/")
    tab.keyboard.type("hiatal hernia")
    expect(tab.locator(".row .labels")).to_have_text(["other finding"])
    press(tab, "Escape")
    expect(tab.locator("#search")).to_have_value("hiatal hernia")
    press(tab, "/", "Control+a", "Backspace", "Enter")
    expect(tab.locator(".row")).to_have_count(3)

    pick(tab, "#question", "Only pleural eff")
    pick(tab, "#label", "uncertain")
    expect(tab.locator(".row .labels")).to_have_text(["uncertain (probable)", "uncertain (possible)"])
    expect(tab.locator(".answer .outcome")).to_have_text("uncertainprobable")
    press(tab, "1", "?")
    expect(tab.locator(".row .labels")).to_have_text(["present", "cannot tell"])
    expect(tab.locator("#total")).to_have_text("0 reports to review")
    assert server.exported("pleural_effusion", "no_finding") == {"b": ("1", "0"), "c": ("?", "?")}
    assert "pneumonia" not in server.exported()[0]


def test_each_answer_of_a_trained_model_has_its_own_flag(launch, visit, examples, tmp_path):
    texts = [each.text for each in examples]
    stated = [int(each.label == "present") for each in radsift.find(texts, "effusion")]
    labels = {"effusion": stated, "chance": [row % 2 for row in range(len(texts))]}
    radsift.ReportClassifier().fit(texts, labels).save(tmp_path / "two")
    server = launch(tmp_path / "two")
    server.load({"r1": texts[0]})
    tab = visit(server.link)
    expect(tab.locator("#heading")).to_have_text("r1needs review")
    expect(tab.locator(".answer .value").first).to_have_text("no")
    expect(tab.locator(".answer:has-text('Review because') .name")).to_have_text(["chance"])
    pick(tab, "#question", "Only eff")
    expect(tab.locator("#heading")).to_have_text("r1")
    press(tab, "1")
    expect(tab.locator("#heading")).to_have_text("r1reviewed")
    expect(tab.locator(".row .labels")).to_have_text("yes")


def test_a_skipped_sample_retraining_and_switching(launch, visit, trained, examples):
    server = launch(trained)
    server.load({each.id: each.text for each in examples[100:200]})
    tab = visit(server.link)
    expect(tab.locator(".row").first).to_be_visible()
    pick(tab, "#order", "Random")
    expect(tab.locator("#total")).to_have_text("80 reports to review")
    skipped = tab.locator(".row .id").first.text_content()
    press(tab, "ArrowDown", *["Enter"] * 30)
    expect(tab.locator("#total")).to_have_text("50 reports to review")
    tab.get_by_text(f"The sample stops at {skipped}").click()
    press(tab, "Enter")
    expect(tab.locator("#accuracy")).to_contain_text("Random sample of 31")

    tab.click("#open-retrain")
    tab.click("#train")
    expect(tab.locator("#figures")).to_contain_text("Both models are measured on 31 reports")
    tab.click("#switch")
    expect(tab.locator("#figures pre")).to_contain_text("model-2 --db")
    press(tab, "Escape")
    expect(tab.locator("#open-card")).to_contain_text("model-2")
    expect(tab.locator("#total")).to_have_text("69 reports to review")


def test_a_feed_changes_the_page_without_a_reload_and_never_under_a_key(launch, visit, pack, oru):
    server = launch(pack, options=["--mllp", "0"])
    sender, tab = server.connect(), visit(server.link)
    expect(tab.locator(".empty")).to_be_visible()
    sender.send(oru("first", "No effusion."))
    expect(tab.locator("#heading")).to_contain_text("first")
    sender.send(oru("urgent", "Possible pneumothorax."))
    expect(tab.locator(".row .id")).to_have_text(["urgent", "first"])
    expect(tab.locator("#heading")).to_contain_text("first")
    press(tab, "Enter")
    expect(tab.locator("#heading")).to_contain_text("urgent")

    press(tab, "ArrowDown")
    expect(tab.locator("#heading")).to_contain_text("first")
    sender.send(oru("first", f"Left effusion. {MARKUP}", "C", 11))
    expect(tab.locator("#text")).to_have_text(f"Left effusion. {MARKUP}")
    press(tab, "Enter")
    expect(tab.locator("#message")).to_contain_text("read it again")
    expect(tab.locator(".row[aria-selected]")).to_contain_text("out of date")
    tab.click("#outdated summary")
    expect(tab.locator("#outdated")).to_contain_text("No effusion.")
    assert server.stored("reviewed") == [(False,), (False,)]
