"""What every learned method promises, whatever it does inside."""

import numpy as np
import pytest

import radsift
from radsift.methods import METHOD_NAMES

NEW = [
    "Heart size is normal. There is a large left pleural effusion.",
    "The lungs are clear. No pleural effusion.",
]
ODD = ["", "INDICATION: Cough.", "右胸水を認めます。", "Zzyzx.", "No pneumothorax. " * 400 + "Left effusion."]


def quick_options(method, request):
    vectors = {"dimensions": 24, "passes": 5, "epochs": 30}
    if method in ("sgmoe", "encoder", "kbmwe"):
        encoder = request.getfixturevalue("tiny_encoder")
        return (
            vectors | {"knowledge": encoder}
            if method == "kbmwe"
            else {"encoder": encoder, "precision": "fp32", "epochs": 12, "learning_rate": 0.01}
        )
    if method in ("embedding", "auto"):
        own = {"methods": "tfidf,embedding"} if method == "auto" else {"precision": "fp32"}
        return own | {"encoder": request.getfixturevalue("tiny_encoder")}
    return {
        **dict.fromkeys(("glove", "cbow", "skipgram", "fasttext"), vectors),
        "keyterms": {"pack": "chest-xray", "trees": 20, "size_trees": 20},
        "lstm": {"epochs": 8, "dimensions": 24},
    }.get(method, {})


def targets(examples, kind):
    found = {
        term: [answer.label == "present" for answer in radsift.find(examples.texts, term)]
        for term in ("effusion", "pneumothorax")
    }
    if kind == "binary":
        return {"label": examples.labels}
    # The effusion is the third class, so that it is never mistaken for one of two.
    three = [
        "pleural" if fluid else label for fluid, label in zip(found["effusion"], examples.labels, strict=True)
    ]
    return (
        {"label": three}
        if kind == "multi-class"
        else {"label": three, "pneumothorax": [None, *found["pneumothorax"][1:]]}
    )


@pytest.mark.parametrize("kind", ["binary", "multi-class", "several"])
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_contract(method, kind, examples, request, tmp_path):
    labels = targets(examples, kind)
    model = radsift.ReportClassifier(method, options=quick_options(method, request))
    if (method, kind) == ("sgmoe", "several"):
        with pytest.raises(radsift.InputError, match="combin"):
            model.fit(examples.texts, labels)
        return
    model.fit(examples.texts, labels)

    truth = np.array(labels["label"])
    answers = np.array([result["label"].label for result in model.classify(examples.texts, evidence=False)])
    assert (answers == truth).mean() > np.unique(truth, return_counts=True)[1].max() / len(truth) + 0.1

    texts = [*NEW, *ODD]
    results = model.classify(texts)
    assert [bool(result.problem) for result in results] == [
        not text or "INDICATION" in text for text in texts
    ]
    for text, result, chances in zip(texts, results, results.probabilities, strict=True):
        answer, own = result["label"], chances[model.task.columns[0]]
        if result.problem:
            assert (answer.label, result.needs_review) == (None, True)
            continue
        assert (own.sum(), own[model.task.targets[0].classes.index(answer.label)]) == pytest.approx(
            (1, answer.confidence)
        )
        assert answer.evidence or len(labels) > 1
        assert all(text[evidence.start : evidence.end] == evidence.text for evidence in answer.evidence)
    assert results.needs_review[texts.index("Zzyzx.")]

    alone = np.vstack([model.classify([text], evidence=False).probabilities for text in texts])
    np.testing.assert_allclose(alone, results.probabilities, atol=0.02)

    model.save(tmp_path / "model")
    loaded = radsift.load(tmp_path / "model")
    assert list(loaded.classify(texts)) == list(results)
    assert loaded.card().to_dict() == model.card().to_dict()
