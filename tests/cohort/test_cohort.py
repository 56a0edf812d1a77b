import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from radsift.cohort.prevalence import corrected

YES, NO = "Small left pleural effusion.", "The lungs are clear. No effusion."


@pytest.mark.parametrize(("share", "size"), [(0.4, 100), (0.05, 100), (0.01, 100), (0.003, 300)])
def test_intervals_cover_the_truth_for_rare_labels_too(share, size):
    random = np.random.default_rng(0)
    truth = random.random(5000) < share
    answers = random.random(5000) < np.where(truth, 0.8, 0.03)
    found = [corrected(answers, random.permutation(5000) < size, truth) for _ in range(400)]
    assert np.mean([each.low <= truth.mean() <= each.high for each in found]) >= 0.93
    assert np.mean([each.estimate for each in found]) == pytest.approx(truth.mean(), abs=0.004)


def test_the_estimate_is_the_samples_mean_moved_by_the_models():
    random = np.random.default_rng(0)
    truth, is_sampled = random.random((2, 2000)) < [[0.3], [0.1]]
    answers = truth ^ (random.random(2000) < 0.1)
    weight, _ = np.polyfit(answers[is_sampled].astype(float), truth[is_sampled].astype(float), 1)
    expected = truth[is_sampled].mean() + weight * (answers.mean() - answers[is_sampled].mean())
    assert corrected(answers, is_sampled, truth).estimate == pytest.approx(expected)


@pytest.fixture
def cohort(run_cli):
    """Of 200 patients with two reports each, every fourth has an effusion in the later one."""
    rows = [
        (
            f"r{patient}-{visit}",
            f"{patient:03}",
            f"2024-{visit:02}-15",
            YES if visit == 3 and patient % 4 == 0 else NO,
            "1",
        )
        for patient in range(200)
        for visit in (3, 1)
    ]
    pl.DataFrame(rows, ["id", "patient", "date", "text", "effusion"], orient="row").write_csv("in.csv")
    Path("pack.toml").write_text('[findings.effusion]\nterms = ["effusion"]')

    def run(*arguments, code=0):
        done = run_cli("cohort", "pack.toml", "in.csv", *arguments)
        assert done.code == code, done.err
        return json.loads(done.out) if "--json" in arguments else done.out + done.err

    return run


def test_patients_are_counted_dated_and_listed(cohort):
    found = cohort(
        "--group", "patient", "--date", "date", "--out", "list.csv", "--html", "page.html", "--json"
    )
    shares = [found[unit]["effusion"]["present"]["estimate"] for unit in ("prevalence", "by_report")]
    assert shares == [0.25, 0.125]
    assert "uncorrected" in found["notes"][0]
    assert [
        (each["period"], each["shares"]["effusion"], each["first"]["effusion"]) for each in found["trend"]
    ] == [
        ("2024-01", 0, 0),
        ("2024-02", None, 0),
        ("2024-03", 0.25, 50),
    ]
    assert Path("list.csv").read_text().splitlines()[:3] == [
        "patient,reports,effusion,effusion_first_date,effusion_first_id,needs_review,problem",
        "000,2,true,2024-03-15,r0-3,false,",
        "001,2,false,,,false,",
    ]
    assert "Share of reports over time" in Path("page.html").read_text("utf-8")
    assert "Uncorrected share" in cohort()


def test_a_drawn_sample_corrects_the_count_and_the_inputs_own_column_does_not(cohort):
    cohort("--group", "patient", "--draw", "40", "--out", "sample.csv")
    sample = pl.read_csv("sample.csv", infer_schema=False)
    assert (len(sample), sample["patient"].n_unique(), sample["effusion"].null_count()) == (80, 40, 80)
    sample.with_columns(effusion=0).write_csv("sample.csv")
    found = cohort("--group", "patient", "--labels", "sample.csv", "--json")["prevalence"]["effusion"][
        "present"
    ]
    assert (found["estimate"], found["count"], found["sample"]) == (0, 50, 40)
    assert 0 < found["high"] < 0.15


def test_only_the_random_part_of_an_export_counts_and_not_for_patients(cohort):
    rows = [(f"r{patient}-3", int(patient % 4 == 0), patient < 20) for patient in range(30)]
    pl.DataFrame(rows, ["id", "effusion", "random_sample"], orient="row").write_csv("reviewed.csv")
    found = cohort("--group", "patient", "--labels", "reviewed.csv", "--json")
    assert [found[unit]["effusion"]["present"]["sample"] for unit in ("prevalence", "by_report")] == [0, 20]


def test_a_report_that_cannot_be_judged_is_not_counted_as_negative(cohort):
    Path("in.csv").write_text(f"id,patient,text\n1,a,{YES}\n2,b,\n3,b,{NO}\n")
    found = cohort("--group", "patient", "--out", "list.csv", "--json")
    assert (found["not_judged"], found["by_report"]["effusion"]["present"]["estimate"]) == (1, 0.5)
    assert pl.read_csv("list.csv")["effusion"].to_list() == [True, None]


def test_the_training_set_is_no_sample(run_cli, trained, examples, tmp_path):
    trained.save(tmp_path / "model")
    table = pl.read_csv(examples.path).select("id", "text", "label")
    others = table.with_columns(pl.col("id").cast(pl.String) + "x", pl.col("text") + " Seen again.")
    pl.concat([table.head(100).with_columns(pl.col("id").cast(pl.String)), others]).write_csv(
        tmp_path / "in.csv"
    )
    table.head(100).select("id", pl.col("label").alias(trained.task.names[0])).write_csv(
        tmp_path / "sample.csv"
    )
    done = run_cli("cohort", tmp_path / "model", tmp_path / "in.csv", "--labels", tmp_path / "sample.csv")
    assert (done.code, "training data" in done.err) == (2, True)


def test_a_cancelled_or_replaced_report_leaves_no_patient_open(cohort):
    gone = f"id,patient,problem,text\n1,A,superseded: by 2,{YES}\n3,B,withdrawn: cancelled,{YES}\n"
    Path("in.csv").write_text(f"{gone}2,A,,{NO}\n")
    found = cohort("--group", "patient", "--out", "list.csv", "--json")
    assert (found["patients"], found["notes"][-1]) == (
        1,
        "Cancelled or replaced reports, which are left out: 2.",
    )
    assert Path("list.csv").read_text().splitlines()[1:] == ["A,1,false,,false,"]
    Path("in.csv").write_text(gone)
    assert "No report could be judged" in cohort("--group", "patient", code=2)
