import pytest

import radsift

URGENT = [
    ("Large right pneumothorax.", "pneumothorax"),
    ("Possible pulmonary embolism.", "pulmonary_embolism"),
    ("The known pneumothorax has increased.", "pneumothorax"),
    ("Acute on chronic pulmonary embolism.", "pulmonary_embolism"),
    ("Old rib fractures and a right pneumothorax.", "pneumothorax"),
    ("Pneumothorax with chronic scarring.", "pneumothorax"),
    ("Stable left pneumothorax. New right pneumothorax.", "pneumothorax"),
    ("A 60 year old with pulmonary embolism.", "pulmonary_embolism"),
    ("Critical result: see above.", "other"),
    ("右気胸が新たに出現しています。", "pneumothorax"),
    ("No pneumothorax.", "none"),
    ("Pulmonary embolism is unlikely.", "none"),
    ("The pneumothorax is unchanged.", "none"),
    ("The pneumothorax has decreased.", "none"),
    ("Chronic aortic dissection.", "none"),
    ("Pulmonary embolism, likely chronic.", "none"),
    ("INDICATION: Pneumothorax.\nFINDINGS: Normal.", "none"),
    ("Pneumothorax.\nADDENDUM: It is a skin fold. There is no pneumothorax.", "none"),
    ("Normal. Critical result: No.", "none"),
    ("Normal. No critical findings.", "none"),
    ("既知の大動脈解離を認めます。", "none"),
]
CALLS = [
    ("Dr Lee was notified at 14:05.", "yes"),
    ("Findings were discussed with Dr. Lee.", "yes"),
    ("Results phoned through to the ward.", "yes"),
    ("Critical result read back at 02:14.", "yes"),
    ("After two attempts, Dr Lee was informed.", "yes"),
    ("主治医に電話で連絡しました。", "yes"),
    ("Dr Lee was paged, with no answer.", "attempted"),
    ("Unable to reach the referring physician.", "attempted"),
    ("主治医に連絡を試みましたが不在でした。", "attempted"),
    ("The team will be notified.", "no"),
    ("The team has not been informed.", "no"),
    ("Please call the ward.", "no"),
    ("As discussed above.", "no"),
    ("Informed consent was obtained.", "no"),
    ("Reported by Dr Lee.", "no"),
    ("主治医に連絡予定です。", "no"),
]


@pytest.fixture(scope="module")
def critical():
    return radsift.load("critical")


def test_only_new_or_worse_findings_are_critical(critical):
    results = critical.classify([text for text, _ in URGENT])
    assert [
        (text, result["finding"].label) for (text, _), result in zip(URGENT, results, strict=True)
    ] == URGENT
    assert all(
        (result["critical"].label == "no") == (result["finding"].label == "none") for result in results
    )


def test_whether_someone_was_told(critical):
    results = critical.classify(
        [("Pneumothorax. " if text.isascii() else "気胸あり。") + text for text, _ in CALLS]
    )
    assert [
        (text, result["communicated"].label) for (text, _), result in zip(CALLS, results, strict=True)
    ] == CALLS
    assert [result.needs_review for result in results] == [told != "yes" for _, told in CALLS]


def test_each_answer_has_its_own_evidence(critical):
    result, empty = critical.classify(["Cardiomegaly. New pneumothorax. Dr Lee was informed.", ""])
    assert [answer.evidence[0].text for answer in result.values()] == [
        *["New pneumothorax."] * 2,
        "Dr Lee was informed.",
    ]
    assert (empty.problem, empty["critical"].label) == ("empty report", None)


def test_a_site_edits_the_list(tmp_path):
    (path := tmp_path / "ours.toml").write_text(
        '[critical]\nadd = ["Fracture"]\nremove = ["pneumothorax"]\nterms = ["swab"]'
    )
    results = radsift.load(path).classify(
        ["Rib fracture.", "Pneumothorax.", "Two swabs.", "Pulmonary embolism."]
    )
    assert [result["finding"].label for result in results] == [
        "fracture",
        "none",
        "swab",
        "pulmonary_embolism",
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('add = ["pneumothrax"]', "add: There is no finding named 'pneumothrax'. Did you mean pneumothorax"),
        ('remove = ["cardiomegaly"]', "cardiomegaly is not on the list"),
        ('add = "fracture"', "must be a list"),
        ('more = ["fracture"]', "takes only"),
        ("only = []", "leaves no finding"),
    ],
)
def test_a_mistake_in_the_list_is_named(tmp_path, line, message):
    (path := tmp_path / "ours.toml").write_text(f"[critical]\n{line}")
    with pytest.raises(radsift.ModelError, match=message):
        radsift.load(path)
