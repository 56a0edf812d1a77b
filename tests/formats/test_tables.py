import csv
import gzip
import io
import json
import zipfile

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radsift.core.errors import InputError
from radsift.formats import ReadOptions, delimited, limits, read_batches, read_reports

ROWS = [
    ["007", 'Heart size normal, as before.\nThe "mass" at 30° is a rib; no nodule.', "None"],
    ["8", "Small pleural effusion – the patient’s first.", "abnormal"],
    ["9", "", "N/A"],
]
HEADER = ["id", "text", "label"]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def cells(reports):
    return [[report.id, report.text, *report.columns.values()] for report in reports]


@pytest.fixture
def save(tmp_path):
    def save(content, name="reports.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "reports.xlsx")
        return tmp_path / "reports.xlsx"

    return workbook


CLEAN = table([HEADER, *ROWS])
AS_SAVED = {
    "clean": CLEAN,
    "semicolons": table([HEADER, *ROWS], delimiter=";"),
    "tabs": table([HEADER, *ROWS], delimiter="\t"),
    "pipes": table([HEADER, *ROWS], delimiter="|"),
    "old Mac": table([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "marked": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-le"),
    "Windows": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": table([["Report"], ["Exported", "today"], [], HEADER, *ROWS]),
    "separator line": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "blank rows": table([HEADER, [], ROWS[0], ["", "", ""], ["  "], *ROWS[1:], []]),
    "header spelling": table([[" ID", "Text ", "LABEL"], *ROWS]),
    "usual names": table([["Accession Number", "Report Text", "Label"], *ROWS]),
    "trailing separator": table([[*row, ""] for row in (HEADER, *ROWS)]),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_tables_as_people_save_them(save, form):
    reports = read_reports(save(AS_SAVED[form]), keep="label")
    assert cells(reports) == ROWS
    assert not any(report.problem for report in reports)


def test_every_table_format_gives_the_same(save, workbook, tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    pl.DataFrame(records).write_parquet(tmp_path / "a[1].parquet")
    for path in (
        tmp_path / "a[1].parquet",
        save("\n".join(map(json.dumps, records)), "a.jsonl"),
        save(json.dumps(records, indent=2), "a.json"),
        save(AS_SAVED["tabs"].encode("utf-16"), "unicode.txt"),
        workbook(Notes=[["Report"], []], Data=[["Chest films"], [], HEADER, *ROWS]),
    ):
        assert cells(read_reports(path, keep="label")) == ROWS, path


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text('ab ,;\t|"\r\n\f\u2028肺', max_size=12), max_size=6), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    rows = [[f"r{at}", text] for at, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("in") / "a.csv"
    path.write_bytes(table([["id", "text"], *rows], delimiter=separator).encode())
    assert cells(read_reports(path)) == rows


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.binary(max_size=60),
    st.sampled_from([b"", b"id,text\n", b"PK\3\4", b'{"text":', b"\xff\xfe"]),
    st.sampled_from(["csv", "xlsx", "parquet", "jsonl", "txt", "hl7", "dcm", "xml", "tgz"]),
)
def test_any_bytes_give_rows_or_a_message(tmp_path_factory, data, start, suffix):
    path = tmp_path_factory.mktemp("in") / f"a.{suffix}"
    path.write_bytes(start + data)
    try:
        outcome = all(report.id for report in read_reports(path))
    except InputError as error:
        outcome = str(path) in str(error)
    assert outcome


def test_japanese_export_in_cp932(save):
    notes = []
    path = save("検査番号,所見,診断\n1,右肺上葉に①５㎜の結節を認める。,肺癌の疑い。\n".encode("cp932"))
    assert (
        read_reports(path, notify=notes.append)[0].text
        == "所見: 右肺上葉に①５㎜の結節を認める。\n診断: 肺癌の疑い。"
    )
    assert "cp932" in notes[0]


def test_encoding_is_found_far_down_a_file(save):
    path = save(("id,text\n" + "1,Clear.\n" * 20_000 + "2,Pleuraergüsse beidseits.\n").encode("cp1252"))
    assert read_reports(path)[-1].text == "Pleuraergüsse beidseits."


def test_numbers_become_the_ids_that_were_typed(save, workbook, tmp_path):
    pl.DataFrame({"id": [7.0, 123456789012345.0], "text": ["a", "b"]}).write_parquet(tmp_path / "a.parquet")
    for path in (
        tmp_path / "a.parquet",
        workbook(Data=[["id", "text"], [7, "a"], [123456789012345, "b"]]),
        save('{"id": 7, "text": "a"}\n{"ID": 123456789012345, "text": "b"}', "a.jsonl"),
    ):
        assert cells(read_reports(path)) == [["7", "a"], ["123456789012345", "b"]]


def test_missing_ids_are_row_numbers_and_repeats_are_counted(save):
    assert cells(read_reports(save('text\nClear, both sides.\n""\n'))) == [
        ["1", "Clear, both sides."],
        ["2", ""],
    ]
    notes = []
    reports = read_reports(save("id,text\n2,a\n,b\n2,c\n"), notify=notes.append)
    assert [report.id for report in reports] == ["2", "row 2", "2"]
    assert notes == ["Reports that repeat an earlier id: 1. Each keeps its own row."]


def test_columns_become_sections(save):
    path = save(
        "VolumeName,ClinicalInformation_EN,Findings_EN,Impressions_EN\na,Cough,Clear.,Normal.\nb,,Mass., \n"
    )
    texts = [
        r.text for r in read_reports(path, text=["clinicalinformation_en", "Findings_EN", "Impressions EN"])
    ]
    assert texts == ["CLINICAL INFORMATION: Cough\nFINDINGS: Clear.\nIMPRESSION: Normal.", "FINDINGS: Mass."]
    assert cells(read_reports(path))[0] == ["a", "FINDINGS: Clear.\nIMPRESSION: Normal."]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,text\n1,a", {"keep": "label"}, "no column 'label'.* are 'id', 'text'"),
        ("id,words,addendum\n1,Mass.,None.", {}, "--text"),
        ("key,words\n1,a", {}, "--text.* are 'key', 'words'"),
        ("Report,Report Text\na,b", {}, "could be the text"),
        ("Accession,Study ID,text\n1,2,a", {}, "could be the id"),
        ("id,text,text\n1,a,b", {}, "2 columns named 'text'"),
        ("", {}, "is empty"),
        ("id,text", {"encoding": "klingon"}, "no encoding"),
        (gzip.compress(CLEAN.encode())[:-12], {}, "gzip"),
    ],
)
def test_unusable_tables_name_the_cause(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_reports(save(content), **options)


@pytest.mark.parametrize(
    "row", ["1,Large pneumothorax.,abnormal", "A1,Large pneumothorax,abnormal", "A7,Pneumothorax"]
)
def test_a_file_without_a_header_is_never_quoted(save, row):
    with pytest.raises(InputError, match="header row") as error:
        read_reports(save(f"{row}\n{row}\n"))
    assert "neumothorax" not in str(error.value)


@pytest.mark.parametrize(
    "record",
    [
        b'2,"No end to this quote,normal',
        b"2,Mass, left side,abnormal",
        b"2,Cut short",
        b'2,"Two lines\nwith a "quote" inside\nand more",normal',
        b"2,Bad \x81\xff byte,normal",
    ],
)
def test_one_bad_record_costs_that_record(save, record):
    notes = []
    path = save(b'id,text,label\n1,Clear.,normal\n%s\n3,Clear.,normal\n4,"Mass, left.",abnormal\n' % record)
    reports = read_reports(path, encoding="utf-8", notify=notes.append)
    assert [(r.id, bool(r.problem)) for r in reports] == [
        ("1", False),
        ("2", True),
        ("3", False),
        ("4", False),
    ]
    assert "1 unreadable" in notes[-1]


def test_bare_quotes_are_text_and_a_bare_line_break_is_flagged(save):
    assert read_reports(save('id\ttext\n1\t"Tree in bud" pattern.\n'))[0].text == '"Tree in bud" pattern.'
    reports = read_reports(save("id\ttext\n1\tLungs clear.\nLarge effusion.\n2\tClear.\n"))
    assert [bool(report.problem) for report in reports] == [True, True, False]


def test_bad_json_lines_keep_their_rows(save):
    lines = ['{"text": "a"}', '{"text": "secret', "[" * 100_000, "7", '{"text": "\\ud800"}', '{"text": "b"}']
    reports = read_reports(save("\n".join(lines), "a.jsonl"))
    assert [bool(report.problem) for report in reports] == [False, True, True, True, True, False]
    assert reports[1].problem == "unreadable: line 2 is not valid JSON"


def test_long_reports_are_read_whole_up_to_the_limit(save):
    long = "a" * limits.REPORT_CHARACTERS
    reports = read_reports(save(f"id,text\n1,{long}\n2,{long}aaa\n3,b\n"))
    assert [(r.id, len(r.text), bool(r.problem)) for r in reports] == [
        ("1", len(long), False),
        ("2", 0, True),
        ("3", 1, False),
    ]


def test_workbook_sheets_and_cut_cells(workbook):
    path = workbook(May=[HEADER, ["1", "a" * 32_767]], June=[HEADER, *ROWS])
    with pytest.raises(InputError, match="May, June"):
        read_reports(path)
    assert len(read_reports(path, sheet="june")) == 3
    assert "Excel cut it" in read_reports(path, sheet="May")[0].problem


def test_workbooks_that_would_fill_the_memory_are_refused(workbook, monkeypatch):
    path = workbook(Data=[HEADER, *ROWS])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="cells"):
        read_reports(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(200_000))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks"):
        read_reports(path)


def test_numbered_rows_are_joined_across_tables(save):
    lines = "".join(f"5,1.0,{number},line {number}\n" for number in range(11, 0, -1))
    narrative = save(
        f"ORDER_PROC_ID,ORD_DATE_REAL,LINE,NARRATIVE\n6,1.0,1,a\n{lines}6,1.0,3,c\n5,2.0,1,later\n"
    )
    impression = save("ORDER_PROC_ID,ORD_DATE_REAL,LINE,IMPRESSION\n5,1.0,1,Mass.\n", "impression.csv")
    gapped, whole, later = read_reports([narrative, impression])
    assert whole.text == "FINDINGS: " + "\n".join(f"line {n}" for n in range(1, 12)) + "\nIMPRESSION: Mass."
    assert (gapped.problem, whole.problem, later.text) == ("incomplete: line 2 is missing", None, "later")


def test_line_option_and_a_finding_named_line(save):
    path = save("id,part,text,label\n1,2,thorax,yes\n1,1,pneumo,\n2,1,a,\n2,1,b,\n")
    joined, clashing = read_reports(path, line="part", joiner="", keep="label")
    assert cells([joined]) == [["1", "pneumothorax", "yes"]]
    assert "twice" in clashing.problem
    assert len(read_reports(save("id,text,line\n1,a,0\n1,b,1\n"))) == 2


def test_folder_of_text_files_with_labels(save, tmp_path):
    (
        save("Mass.\r\nLeft.", "in/10.txt"),
        save("胸水あり。".encode("utf-16"), "in/007.TXT"),
        save("", "in/9.txt"),
    )
    save("x", "in/.hidden.txt"), save("id,text\n1,old", "in/results.csv")
    labels, notes = save("File;Label\n007.txt;yes\n10;no\n10;No\n11;no\n", "in/labels.csv"), []
    reports = read_reports(tmp_path / "in", labels=labels, keep="label", notify=notes.append)
    assert cells(reports) == [["007", "胸水あり。", "yes"], ["9", "", None], ["10", "Mass.\nLeft.", "no"]]
    assert f"Reports with no row in {labels}: 1, such as '9'." in notes
    assert f"Ids in {labels} that match no report: 1." in notes


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("id,label\n7,yes", "No id .* '7' .* '007'"),
        ("id,label\n007,yes\n007,no", "repeats the id '007'"),
        ("id,grade\n007,yes", "no column 'label'.* are 'id', 'grade'"),
    ],
)
def test_label_files_that_do_not_match(save, labels, message):
    with pytest.raises(InputError, match=message):
        read_reports(save("id,text\n007,a"), labels=save(labels, "labels.csv"), keep="label")


def test_batches_are_bounded_and_hold_the_optional_columns_there_are(save):
    options = ReadOptions(optional_columns=("Site", "absent"))
    batches = list(read_batches([save("text,site\n" + "a, \n" * 10_001)], options))
    assert [len(batch) for batch in batches] == [10_000, 1]
    assert (batches[1].ids, batches[1].columns) == (["10001"], {"Site": [None]})
    (empty,) = read_batches([save("text,site\n")], options)
    assert (len(empty), empty.columns) == (0, {"Site": []})


@pytest.mark.parametrize(
    "content",
    [
        'key,body\n1,"CT chest\nFINDINGS:\nClear.\nIMPRESSION:\nNormal."\n',
        "Report\n\nkey,body\n1,Clear.\n2,Mass.\n",
    ],
)
def test_a_heading_or_title_is_not_taken_for_the_header(save, content):
    with pytest.raises(InputError, match="are 'key', 'body'"):
        read_reports(save(content))
    assert {report.problem for report in read_reports(save(content), text="body")} == {None}


def test_short_rows_and_repeated_headers(save):
    path = save("id,text,label,note\n1,Clear.,no\nid,text,label,note\n2,Mass.,yes,seen\n")
    reports = read_reports(path, keep="label")
    assert [(r.id, r.problem) for r in reports] == [("1", None), ("2", None)]


@pytest.mark.parametrize(
    "value", [{"text": {"0": "a", "1": "b"}}, {"n": 2, "reports": [{"text": "a"}, {"text": "b"}]}]
)
def test_many_reports_in_one_object_are_not_read_as_one(save, value):
    (report,) = read_reports(save(json.dumps(value), "a.json"))
    assert "not one report" in report.problem


def test_a_report_of_many_lines_past_the_limit_is_refused(save):
    lines = "Heart normal, lungs clear.\n" * 400_000
    with pytest.raises(InputError, match=r"line 2 .* limit"):
        read_reports(save(f'id,text\n1,"{lines}"\n'))


def test_numbered_rows_in_parquet_beside_a_column_that_is_no_text(tmp_path):
    rows = {"id": [1, 1], "line": [2, 1], "text": ["b", "a"], "image": [b"\xff", b""]}
    pl.DataFrame(rows).write_parquet(tmp_path / "a.parquet")
    assert cells(read_reports(tmp_path / "a.parquet")) == [["1", "a\nb"]]


@pytest.mark.parametrize("text", ["Angle of 30°", "5 × 3 ± 1 µm", "The patient’s “mass”"])
def test_a_few_windows_signs_are_not_taken_for_japanese(save, text):
    assert cells(read_reports(save(f"id,text\n1,{text}\n".encode("cp1252")))) == [["1", text]]


def test_json_keys_that_look_alike_stay_apart(save):
    records = [
        {"id": "A1", "_id": "5f3", "text": "Mass.", "Text": "Other."},
        {"_id": "5f4", "text": "Clear."},
    ]
    path = save("\n".join(map(json.dumps, records)), "a.jsonl")
    assert cells(read_reports(path, keep="_id")) == [["A1", "Mass.", "5f3"], ["row 2", "Clear.", "5f4"]]
    with pytest.raises(InputError, match="2 columns named 'TEXT'"):
        read_reports(path, text="TEXT")


def test_rich_text_in_a_cell_is_read_as_its_words(save):
    (report,) = read_reports(save("id,text\n1,{\\rtf1 No effusion\\par Mass}\n"))
    (sections,) = read_reports(save("id,findings,impression\n1,Clear.,{\\rtf1 No effusion\\par Mass}\n"))
    assert (report.text, report.problem) == ("No effusion\nMass", None)
    assert sections.text == "FINDINGS: Clear.\nIMPRESSION: No effusion\nMass"


def test_numbered_rows_in_parquet_are_joined_though_one_has_no_number(tmp_path):
    rows = {"id": [1, 1, 2], "line": [2, 1, None], "text": ["effusion.", "No", "Clear."]}
    pl.DataFrame(rows).write_parquet(tmp_path / "a.parquet")
    joined, unnumbered = read_reports(tmp_path / "a.parquet")
    assert (joined.text, joined.problem) == ("No\neffusion.", None)
    assert "no line number" in unnumbered.problem


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.text('ab,"', min_size=1), min_size=1, max_size=12), min_size=1, max_size=3),
    st.randoms(),
)
def test_numbered_rows_join_in_any_order(tmp_path_factory, reports, random):
    rows = [[at, number, line] for at, lines in enumerate(reports) for number, line in enumerate(lines, 1)]
    random.shuffle(rows)
    path = tmp_path_factory.mktemp("in") / "a.csv"
    path.write_text(table([["ORDER_PROC_ID", "LINE", "NARRATIVE"], *rows]), newline="")
    joined = {report.id: report.text for report in read_reports(path, joiner=r"\n")}
    assert joined == {str(at): "\n".join(lines) for at, lines in enumerate(reports)}


def test_label_ids_that_pandas_saved_as_floats_still_match(save):
    labels = save("id,label\n7.0,normal\n", "labels.csv")
    assert cells(read_reports(save("id,text\n7,a\n"), labels=labels, keep="label")) == [["7", "a", "normal"]]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_faults_far_down_a_large_file_cost_only_their_records(save, end):
    rows = [[f"r{at}", f'Line "{at}",\r{"clear " * 30}{end}肺'] for at in range(20_000)]
    first, second = (table(part, lineterminator=end) for part in (rows[:12_000], rows[12_000:]))
    path = save(f"id,text{end}{first}ragged,a,b{end}id,text{end},{end}{second}")
    batches = list(read_batches([path], ReadOptions()))
    assert max(map(len, batches)) == 10_000
    reports = [report for batch in batches for report in batch]
    assert "line 36002 has 3 cells" in reports.pop(12_000).problem
    assert cells(reports) == rows
    assert not any(report.problem for report in reports)


@pytest.mark.parametrize("first", ["x^", "\ufeffa", "#"])
def test_a_first_cell_is_not_taken_for_a_file_signature(save, first):
    rows = [[first, "Clear."], ["2", "Mass."], ["3", "Clear."]]
    assert cells(read_reports(save(table([["id", "text"], *rows])))) == rows


@pytest.mark.parametrize("late", [1000, 1200])
def test_no_json_record_is_lost_in_the_search_for_a_key(save, late):
    records = [{"id": str(at), "text": "Clear."} for at in range(1500)]
    records[late]["label"] = "normal"
    reports = read_reports(save(json.dumps(records), "reports.json"), keep="label")
    assert cells(reports) == [[each["id"], each["text"], each.get("label")] for each in records]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("Derrame pleural pequeño.", "Não há derrame.", "A volume of 3 cm³.")),
        ("Płyn w jamie opłucnej, węzły chłonne niepowiększone.", "cp1250"),
        ("Плевральный выпот справа.", "cp1251"),
        ("右肺上叶见结节影。", "gbk"),
        *(("右肺上葉に結節を認める。", name) for name in ("euc_jp", "iso2022_jp")),
    ],
)
def test_legacy_encodings(save, text, encoding):
    assert cells(read_reports(save(table([["id", "text"], ["1", text]]).encode(encoding)))) == [["1", text]]


def test_one_stray_byte_does_not_garble_a_file_of_utf8(save):
    reports = read_reports(save("id,text\n1,胸水あり。\n2,".encode() + b"\xff\n"))
    assert [(report.text, bool(report.problem)) for report in reports] == [
        ("胸水あり。", False),
        ("\ufffd", True),
    ]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["Clear.", '"a\nb"', '"open', 'a"b', "a,b", '"a"b"', "", '"a,""b"""'])),
    st.integers(1, 40),
)
def test_no_record_is_lost_wherever_a_block_ends(tmp_path_factory, texts, size):
    path = tmp_path_factory.mktemp("in") / "a.csv"
    path.write_text("id,text,label\n" + "".join(f"r{at},{text},x\n" for at, text in enumerate(texts)))
    whole = read_reports(path, keep="label")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_CHARACTERS", size)
        assert read_reports(path, keep="label") == whole
    assert [report.id for report in whole] == [f"r{at}" for at in range(len(texts))]


@pytest.mark.parametrize(
    ("names", "row", "text"),
    [
        (
            "Report Text,Addendum 1,Addendum 2",
            "No mass.,Mass.,Cyst.",
            "No mass.\nADDENDUM: Mass.\nADDENDUM: Cyst.",
        ),
        ("text,impression", "Clear. IMPRESSION: No  mass.,No mass.", "Clear. IMPRESSION: No  mass."),
        ("text,finding,addendum", "Clear.,pleural effusion,Y", "Clear."),
        ("text,addendum", ",A small mass.", "ADDENDUM: A small mass."),
    ],
)
def test_sections_beside_a_whole_report(save, names, row, text):
    assert read_reports(save(f"{names}\n{row}\n"))[0].text == text


def test_mimics_labels_join_its_report_files(save, tmp_path):
    save("Clear.", "files/p10/p10000032/s50414267.txt")
    labels = save("subject_id,study_id,Edema,No Finding\n10000032,50414267,,1.0\n", "chexpert.csv")
    assert read_reports(tmp_path / "files", labels=labels, keep="edema")[0].columns == {"edema": "0.0"}


@pytest.mark.parametrize("rows", ["text,Edema,Fracture\na,1,1\nb,,", "text,Edema,No Finding\na,1,0\nb,,"])
def test_elsewhere_a_blank_label_stays_blank(save, rows):
    assert read_reports(save(rows), keep="edema")[1].columns == {"edema": None}


def test_an_id_that_repeats_with_the_same_text_takes_its_label(save):
    reports = read_reports(
        save("id,text\n1,A  mass.\n1,A mass.\n"), labels=save("id,label\n1,a", "b.csv"), keep="label"
    )
    assert [report.columns["label"] for report in reports] == ["a", "a"]


@pytest.mark.parametrize(
    ("form", "number", "shown"),
    [
        ("00000", 1234567, "1234567"),
        ("000\\-00\\-0000", 1234567, "001-23-4567"),
        ('"CT"0000', 7, "CT0007"),
        ("0.00", 7, "7"),
    ],
)
def test_ids_are_as_excel_shows_them(workbook, form, number, shown):
    book = openpyxl.load_workbook(path := workbook(Data=[["id", "text"], [number, "a"]]))
    book.active["A2"].number_format = form
    book.active["Z1048576"].number_format = "0"  # Formatted, but empty.
    book.save(path)
    assert cells(read_reports(path)) == [[shown, "a"]]


def test_parquet_comes_whole_through_its_slices(tmp_path):
    pl.DataFrame({"text": map(str, range(25_000))}).write_parquet(tmp_path / "a.parquet", row_group_size=7000)
    assert [report.text for report in read_reports(tmp_path / "a.parquet")] == list(map(str, range(25_000)))


@pytest.mark.parametrize("form", ["{1}", "{1},", "{0},{1}", "{0};{1};", "{1}\t{0}"])
def test_reports_without_a_header(save, form):
    rows = [["1", "Clear lungs, as before.\nFINDINGS:\nNo mass."], ["2", "Small effusion."]]
    assert cells(read_reports(save("\n".join(form.format(name, f'"{text}"') for name, text in rows)))) == rows
