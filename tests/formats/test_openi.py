import tarfile

from radsift.formats import read_reports

REPORT = """<eCitation><uId id="CXR{0}"/><Abstract><AbstractText Label="COMPARISON"/>
<AbstractText Label="FINDINGS">Lungs &amp; heart.</AbstractText>
<AbstractText Label="IMPRESSION">See above.</AbstractText></Abstract>
<MeSH><major>{1}</major></MeSH></eCitation>"""


def test_folder_and_archive(tmp_path):
    folder = tmp_path / "ecgen-radiology"
    folder.mkdir()
    for number, term in enumerate(["normal", "Nodule/lung", "No Indexing"], 1):
        (folder / f"{number}.xml").write_text(REPORT.format(number, term))
    (folder / "4.xml").write_text("<eCitation>")
    with tarfile.open(tmp_path / "reports.tgz", "w:gz") as archive:
        archive.add(folder, folder.name)
    reports = read_reports(folder, keep="label")
    assert reports == read_reports(tmp_path / "reports.tgz", keep="label")
    assert [report.columns["label"] for report in reports] == ["normal", "abnormal", None, None]
    assert (reports[0].id, reports[0].text) == ("CXR1", "FINDINGS: Lungs & heart.\nIMPRESSION: See above.")
    assert reports[3].problem == "unreadable: not well-formed XML"


def test_an_entity_is_never_fetched(tmp_path):
    (tmp_path / "other").write_text("fetched")
    doctype = f'<!DOCTYPE eCitation [<!ENTITY amp2 SYSTEM "{(tmp_path / "other").as_uri()}">]>'
    (tmp_path / "1.xml").write_text(doctype + REPORT.replace("&amp;", "&amp2;"))
    (report,) = read_reports(tmp_path / "1.xml")
    assert (report.text, bool(report.problem)) == ("", True)


def test_publishers_files_agree_with_the_public_table(shared_data):
    table = {r.id: r for r in read_reports(shared_data / "openi/normal.csv", keep="label")}
    reports = [
        r for r in read_reports(shared_data / "openi/xml", text="findings", keep="label") if r.id in table
    ]
    assert len(reports) > 10
    assert reports == [table[report.id] for report in reports]
