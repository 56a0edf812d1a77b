import csv


def test_terms_are_split_and_counted_and_hedges_graded(run_cli, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n1,Likely effusion. Fracture of the 5th rib.\n2,No effusion.\n")
    terms = ["--term", "effusion,5th rib", "--term", "efusion;1,5 cm,"]
    done = run_cli("find", "in.csv", *terms, "--out", "out.csv")
    assert done.code == 0
    assert done.err.splitlines()[:4] == [
        "effusion: 1 absent, 1 uncertain.",
        "5th rib: 1 present.",
        "efusion: in no report. Check its spelling.",
        "1,5 cm: in no report. Check its spelling.",
    ]
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [row["effusion_certainty"] for row in rows] == ["probable", ""]
