from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import radsift
from radsift.cli import app
from radsift.core.errors import InputError
from radsift.methods.keyterms.proposal import propose_terms
from radsift.rules.pack_file import read_pack

GUIDELINES = Path(__file__).with_name("guidelines")


def propose(language, **options):
    return propose_terms((GUIDELINES / f"lung-{language}.txt").read_text("utf-8"), **options)


def test_english_terms_and_groups():
    proposal = propose("en")
    assert {"chest wall", "lymph nodes", "atelectasis", "invasion"} <= proposal.terms.keys()
    assert not {"the", "cm", "invasion of", "metastases", "tis"} & proposal.terms.keys()
    assert {"scalene", "supraclavicular"} <= set(proposal.groups["N3"])
    assert {"brain", "liver"} <= set(proposal.groups["M1c"])
    assert not any("metastasis" in terms for terms in proposal.groups.values())


def test_japanese_compounds_are_taken_apart():
    proposal = propose("ja")
    assert {"縦隔", "肺門", "リンパ節", "対側", "脳", "すりガラス結節"} <= proposal.terms.keys()
    assert not {"側縦隔", "側縦", "パ節", "測", "以下"} & proposal.terms.keys()
    assert "前斜角筋" in proposal.groups["N3"]


def test_categories_of_another_disease_in_a_table():
    proposal = propose_terms(
        "| BI-RADS 2 | simple cyst |\n| BI-RADS 5 | spiculated mass |\n\nAsk a colleague."
    )
    assert "simple cyst" in proposal.groups["BI-RADS 2"]
    assert set(proposal.groups["BI-RADS 5"]) == {"spiculated", "mass", "spiculated mass"}


def test_the_limit_keeps_the_terms_of_categories():
    proposal = propose_terms("Preface. Preface. Preface.\n\nN1: hilar.\nN2: subcarinal.", most=2)
    assert list(proposal.terms) == ["hilar", "subcarinal"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'肺門のリンパ ー\n"\\(|{.:-㎝⻑İß𠮷é', "N2", "node", "Tis"])).map("".join))
def test_any_text_gives_a_readable_pack(tmp_path_factory, text):
    proposal, path = propose_terms(f"effusion. {text}"), tmp_path_factory.mktemp("pack") / "pack.toml"
    path.write_text(proposal.to_toml(), "utf-8")
    assert len(read_pack(path).findings) == len(proposal.terms) + len(proposal.groups)


def test_the_command_writes_a_pack_that_labels_reports(tmp_path):
    guideline, out = tmp_path / "guideline.txt", tmp_path / "pack.toml"
    guideline.write_bytes(
        (GUIDELINES / "lung-ja.txt").read_text("utf-8").replace("\n", "\r\n").encode("cp932")
    )
    assert CliRunner().invoke(app, ["terms", str(guideline), "--out", str(out)]).exit_code == 0
    assert out.read_text("utf-8") == propose("ja").to_toml()
    (result,) = radsift.load(out).classify(["肝に転移があります。胸壁への浸潤はありません。"])
    assert (result["M1c terms"].label, result["胸壁"].label) == ("present", "absent")


@pytest.mark.parametrize(
    ("content", "out", "message"),
    [
        (b"%PDF-1.7 stream", "pack.toml", "PDF"),
        (b"1, 2, 3", "pack.toml", "no words"),
        (b"mass", "a.csv", "toml"),
    ],
)
def test_the_command_refuses_what_it_cannot_use(tmp_path, content, out, message):
    (tmp_path / "guideline").write_bytes(content)
    result = CliRunner().invoke(app, ["terms", str(tmp_path / "guideline"), "--out", str(tmp_path / out)])
    assert isinstance(result.exception, InputError)
    assert message in str(result.exception)
    assert not (tmp_path / out).exists()
