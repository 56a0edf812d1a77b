import csv
import json
from dataclasses import replace
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.core.errors import InputError
from radsift.core.reports import ReportBatch
from radsift.core.results import Results, no_evidence
from radsift.core.task import Target, Task
from radsift.formats import TABLE_SUFFIXES, limits, open_table, read_reports, reports_frame, results_frame

TEXTS = ["胸水あり。結節なし。", "Small nodule. No effusion.", ""]
BATCH = ReportBatch(["007", "8", "9"], TEXTS, [None] * 3, {"site": ["A", None, "B"]})
RESULTS = Results(
    Task((Target("grade", (-1, 1), 1),)),
    TEXTS,
    codes=np.array([[1], [0], [-1]]),
    confidence=np.array([[0.9], [0.75], [np.nan]], np.float32),
    needs_review=np.array([False, True, True]),
    problems=[None, None, "empty report"],
    evidence=np.array([[[[5, 10], [0, 5]]], [[[14, 26], [-1, -1]]], [[[-1, -1], [-1, -1]]]]),
    probabilities=np.array([[0.1, 0.9], [0.75, 0.25], [np.nan, np.nan]]),
)


def write(path, *frames):
    with open_table(path) as table:
        for frame in frames:
            table.write(frame)
    return path


def frame_of(*texts):
    return reports_frame(ReportBatch([str(at) for at in range(len(texts))], list(texts), [None] * len(texts)))


def answers(results=RESULTS, batch=BATCH, nested=False):
    return results_frame(batch, results, evidence=True, probabilities=True, nested_evidence=nested)


def test_results_as_csv(tmp_path):
    assert write(tmp_path / "out.csv", answers()).read_text("utf-8-sig").splitlines() == [
        "id,site,grade,grade_confidence,grade_evidence,grade_probability_-1,grade_probability_1,"
        "grade_needs_review,grade_review_reason,needs_review,problem",
        "007,A,1,0.9,結節なし。 | 胸水あり。,0.1,0.9,false,,false,",
        "8,,-1,0.75,No effusion.,0.75,0.25,true,the report as a whole needs review,true,",
        "9,B,,,,,,true,the report could not be judged,true,empty report",
    ]


def test_jsonl_has_offsets_terms_and_cues(tmp_path):
    terms, cues = np.full((2, 3, 1, 2, 2), -1)
    terms[1, 0, 0] = 17, 25
    frame = answers(replace(RESULTS, terms=terms, cues=cues), nested=True)
    rows = [json.loads(line) for line in write(tmp_path / "out.jsonl", frame).read_bytes().splitlines()]
    term = {"text": "effusion", "start": 17, "end": 25}
    assert rows[1]["grade_evidence"] == [
        {"text": "No effusion.", "start": 14, "end": 26, "term": term, "cue": None}
    ]
    assert [span["text"] for span in rows[0]["grade_evidence"]] == ["結節なし。", "胸水あり。"]
    assert rows[2]["grade_evidence"] == []


@pytest.mark.parametrize(("nested", "blank"), [(False, None), (True, [])])
@pytest.mark.parametrize("rows", [0, 1, 3])
def test_methods_without_evidence_and_short_batches(nested, blank, rows):
    results = Results(
        RESULTS.task,
        TEXTS[:rows],
        RESULTS.codes[:rows],
        RESULTS.confidence[:rows],
        RESULTS.needs_review[:rows],
        [None] * rows,
        no_evidence(rows, 1),
    )
    batch = ReportBatch(BATCH.ids[:rows], TEXTS[:rows], [None] * rows)
    assert answers(results, batch, nested)["grade_evidence"].to_list() == [blank] * rows


def test_colliding_columns_are_refused():
    with pytest.raises(InputError, match="two columns named 'grade'"):
        answers(batch=replace(BATCH, columns={"grade": ["1", "2", "3"]}))


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(st.sampled_from([*"=+-@'\",;\t\n\r a1肺é😀<\x0b", "_x000D_", "text"])).map("".join),
        min_size=1,
    )
)
def test_what_is_written_reads_back(tmp_path_factory, suffix, texts):
    texts = [text + "x" for text in texts] + ["<r>a&b</r>", ""]
    path = write(tmp_path_factory.mktemp("out") / f"out{suffix}", frame_of(*texts[:1]), frame_of(*texts[1:]))
    assert [(report.text, report.problem) for report in read_reports(path)] == [(t, None) for t in texts]


@pytest.mark.parametrize("suffix", TABLE_SUFFIXES)
def test_ids_and_problems_read_back(tmp_path, suffix):
    batch = ReportBatch(["007", "=A1"], ["Clear.", "Mass."], [None, "withdrawn: by its sender"])
    assert read_reports(write(tmp_path / f"out{suffix}", reports_frame(batch))) == list(batch)


def test_text_is_never_a_formula(tmp_path):
    frame = frame_of("=== REPORT ===", "- mass", "-1", "{=A1}")
    with write(tmp_path / "out.csv", frame).open() as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'=== REPORT ===", "'- mass", "-1", "{=A1}"]
    sheet = openpyxl.load_workbook(write(tmp_path / "out.xlsx", frame)).active
    assert [(cell.value, cell.data_type) for cell in sheet["B"][1:]] == [(t, "s") for t in frame["text"]]


def test_a_date_is_a_date_in_a_workbook(tmp_path):
    frame = pl.DataFrame({"id": ["a", "b"], "due": [date(2026, 3, 1), None]})
    first, second = openpyxl.load_workbook(write(tmp_path / "out.xlsx", frame)).active["B"][1:]
    assert (first.value.date(), first.number_format, second.value) == (date(2026, 3, 1), "yyyy-mm-dd", None)


def test_only_csv_beyond_ascii_has_a_byte_order_mark(tmp_path):
    assert write(tmp_path / "a.csv", frame_of("Clear.")).read_bytes().startswith(b"id,")
    path = write(tmp_path / "b.csv", frame_of("Clear."), frame_of("胸水"), frame_of("結節"))
    assert path.read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert pd.read_csv(path)["text"].tolist() == ["Clear.", "胸水", "結節"]


@pytest.mark.parametrize(
    ("name", "read"), [("a.csv", pl.read_csv), ("a.parquet", pl.read_parquet), ("a.xlsx", pd.read_excel)]
)
def test_no_reports_still_give_a_header(tmp_path, name, read):
    assert list(read(write(tmp_path / name, frame_of())).columns) == ["id", "text", "problem"]


def test_unknown_suffix_is_refused_at_once(tmp_path):
    with pytest.raises(InputError, match=r"\.parquet"):
        open_table(tmp_path / "out.doc")


def test_excel_limits_are_refused_and_leave_the_earlier_file(tmp_path, monkeypatch):
    path = write(tmp_path / "out.xlsx", frame_of("Clear."))
    with pytest.raises(InputError, match="32,767"):
        write(path, frame_of("a" * 32_768))
    monkeypatch.setattr(limits, "EXCEL_ROWS", 3)
    with pytest.raises(InputError, match="3 rows"):
        write(path, frame_of("a", "b"), frame_of("c"))
    assert [report.text for report in read_reports(path)] == ["Clear."]
    assert list(tmp_path.iterdir()) == [path]


def test_a_stager_names_its_rules():
    frame = answers(replace(RESULTS, rules=[("over 3 cm",), (None,), (None,)]))
    assert frame["grade_rule"].to_list() == ["over 3 cm", None, None]
