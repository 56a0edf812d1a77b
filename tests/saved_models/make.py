"""Make the fixtures that are missing: python tests/saved_models/make.py [NAME]...

A fixture stands for the files that users keep, so one that exists is never made again. When a change breaks
it, make radsift read the old form. All training reports are model-written and model-labelled.
"""

import json
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import chdir, closing
from itertools import product
from pathlib import Path
from string import ascii_lowercase, digits
from unittest.mock import patch

import numpy as np

import radsift
from radsift.store import FORMAT_VERSION, load_folder, save_folder

FOLDER = Path(__file__).resolve().with_name(f"format{FORMAT_VERSION}")
ENCODER, PACK, DATABASE, ANSWERS = "tiny-encoder", "term-pack", "review-database", "answers.jsonl"

_VECTORS = {"dimensions": 8, "passes": 30}
_NEURAL = {"epochs": 30, "batch": 16, "learning_rate": 0.02}
_ADAPTED = _NEURAL | {"encoder": ENCODER, "precision": "fp32", "rank": 2, "alpha": 4}
_MIXTURE = _ADAPTED | {"clusters": 2, "pooling": "mean"}
_TREES = {"trees": 8, "size_trees": 8}

# The name starts with the method. Then come the task and the options, chosen to cover each stored form.
MODELS = {
    "evidence": ("binary", {}),
    "evidence-several": ("several", {"detectors": 6}),
    "evidence-known": ("findings", {"detectors": 6}),
    "bow": ("binary", {"pairs": False}),
    "tfidf": ("several", {"pairs": True}),
    "tfidf-svm": ("classes", {"classifier": "svm", "pairs": False}),
    "kbmwe": ("several", _VECTORS | {"knowledge": ENCODER, "dimensions": 4, "classifier": "network"}),
    "glove": ("classes", _VECTORS | {"classifier": "adaboost", "by": "report", "pooling": "mean"}),
    "cbow": ("binary", _VECTORS | {"classifier": "svm", "pooling": "max", "passes": 300}),
    "skipgram": ("classes", _VECTORS | {"classifier": "knn", "negation": False, "passes": 300}),
    "fasttext": ("binary", _VECTORS | {"classifier": "forest", "passes": 300}),
    "keyterms": ("stages", _TREES),
    "keyterms-facts": ("stages", _TREES | {"pack": "lung-en", "facts": True, "vote": "none"}),
    "lstm": ("classes", _NEURAL | {"dimensions": 8}),
    "encoder": ("several", _ADAPTED),
    "embedding": ("several", {"encoder": ENCODER, "precision": "fp32"}),
    "auto": ("classes", {"methods": "tfidf,embedding", "encoder": ENCODER}),
    "sgmoe": ("classes", _MIXTURE),
    "sgmoe-paper": ("classes", _MIXTURE | {"preset": "paper", "learning_rate": 0.005, "epochs": 60}),
}

CHEST_REPORTS = (
    "The lungs are clear. No pleural effusion.",
    "HISTORY: Cough.\nFINDINGS: Heart size is normal. Small left pneumothorax.",
    "Possible basal consolidation. No fracture.",
    "The effusion has resolved.",
    "Mildly enlarged heart.",
    "No pneumothorax. There is a moderate right pleural effusion.",
    "FINDINGS: The heart is enlarged. Small efusion.\nIMPRESSION: Pericardial effusion.",
    "Heart size is normal. The lungs are clear. No pneumothorax or pleural effusion.",
    "右胸水を認めます。気胸はありません。",
    "Torn meniscus of the knee, with a joint effusion.",
    "",
)
STAGING_REPORTS = (
    "There is a 5.8 cm mass. Hilar nodes are enlarged. Multiple hepatic metastases.",
    "A 14 mm nodule in the right lung. No enlarged hilar nodes. No liver metastases.",
    "A tumor in the left lung. Enlarged subcarinal nodes.",
    "A nodule in the left lung. Multiple liver metastases.",
    "A mass with enlarged hilar nodes.",
    "A small nodule.",
    "A 90 mm tumor in the lung. Enlarged subcarinal nodes. Multiple liver metastases.",
    "右肺に14mmの結節があります。肺門リンパ節が腫大しています。肝転移はありません。",
    "",
)


def training_data(task):
    if task == "stages":
        tumours = {"T1b": ("nodule", 12, 18), "T3": ("mass", 55, 65), "T4": ("tumor", 80, 99)}
        nodes = {"N0": "No enlarged hilar", "N1": "Enlarged hilar", "N2": "Enlarged subcarinal"}
        spread = {"M0": "No", "M1c": "Multiple"}
        cases = [
            (
                f"A {mm} mm {tumours[t][0]} in the lung. {nodes[n]} nodes. {spread[m]} liver metastases.",
                t,
                n,
                m,
            )
            for t, n, m in product(tumours, nodes, spread)
            for mm in tumours[t][1:]
        ]
        texts, *columns = map(list, zip(*cases, strict=True))
        return texts, dict(zip("tnm", columns, strict=True))
    examples = Path(radsift.__file__).parent / "cli" / "examples" / "labelled.csv"
    reports = radsift.read_reports(examples, keep="label")[:100]
    texts, labels = [each.text for each in reports], [each.columns["label"] for each in reports]
    has_fluid = [answer.label == "present" for answer in radsift.find(texts, "effusion")]
    kinds = ["pleural" if fluid else label for fluid, label in zip(has_fluid, labels, strict=True)]
    columns = {"binary": {"label": labels}, "classes": {"kind": kinds}}
    columns["findings"] = {
        "normal": [label == "normal" for label in labels],
        "pleural effusion": has_fluid,
        "pneumothorax": [answer.label for answer in radsift.find(texts, "pneumothorax")],
    }
    return texts, columns.get(task, {"kind": kinds, "abnormal": [label == "abnormal" for label in labels]})


def answers(model, texts):
    return [
        {
            "text": text,
            "needs_review": result.needs_review,
            "problem": result.problem,
            "labels": {name: answer.label for name, answer in result.items()},
            "confidences": [answer.confidence and round(answer.confidence, 5) for answer in result.values()],
            "evidence": [[[each.start, each.end] for each in answer.evidence] for answer in result.values()],
        }
        for text, result in zip(texts, radsift.load(model).classify(texts), strict=True)
    ]


def steady_answers(model, texts):
    """Those that another processor's rounding will not tip: they survive small changes to every weight."""
    content, arrays = load_folder(model)
    found, random = answers(model, texts), np.random.default_rng(0)

    def shaken(array):
        is_float = array.dtype.kind == "f"
        return (array * random.normal(1, 1e-5, array.shape)).astype(array.dtype) if is_float else array

    def is_same(one, other):
        confidences = np.array([one["confidences"], other["confidences"]], dtype=float)
        is_close = np.allclose(*confidences, rtol=0, atol=5e-4, equal_nan=True)
        return is_close and one | {"confidences": None} == other | {"confidences": None}

    for _ in range(8):
        with tempfile.TemporaryDirectory() as copy:
            save_folder(Path(copy), content, {name: shaken(array) for name, array in arrays.items()})
            again = answers(copy, [each["text"] for each in found])
        found = [one for one, other in zip(found, again, strict=True) if is_same(one, other)]
    if len({str(each["labels"]) for each in found if not each["problem"]}) < 2:
        sys.exit(f"{model.name} gives every report the same labels, which would prove little.")
    return found


def write_lines(path, rows):
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def make_model(folder):
    task, options = MODELS[folder.name]
    # Under the usual limit, a model of so few reports would flag every answer.
    model = radsift.ReportClassifier(folder.name.partition("-")[0], options=options, max_error=0.4)
    # On so few reports `auto` would keep one method, and the fixture is to hold a blend.
    with patch("radsift.selection.choice.Judge.choose", return_value=(0, 1, 2)):
        model.fit(*training_data(task)).save(folder)
    # A model names its encoder's folder in full. A fixture names it from FOLDER, where the test runs.
    content, arrays = load_folder(folder)
    here = json.dumps(f"{FOLDER}{os.sep}")[1:-1]
    save_folder(folder, json.loads(json.dumps(content).replace(here, "")), arrays)
    write_lines(
        folder / ANSWERS, steady_answers(folder, STAGING_REPORTS if task == "stages" else CHEST_REPORTS)
    )


def make_encoder(folder):
    """An untrained BERT. It is kept, because another release of torch may draw other weights."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = (
        "no the is are there left right lungs heart size normal clear pleural effusion pneumothorax enlarged"
    )
    letters = [*ascii_lowercase, *digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *words.split(), *letters]
    pieces += [f"##{letter}" for letter in letters]
    BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), max_position_embeddings=64, initializer_range=0.3, **sizes)
    BertModel(config).save_pretrained(folder)


def make_database(folder):
    """Three reports under the term pack: one corrected, one with a step taken back, and one untouched."""
    from fastapi.testclient import TestClient

    from radsift.server.app import create_app
    from radsift.server.service import Service

    pack, path = f"{PACK}/pack.toml", folder / "worklist.db"
    app = create_app(Service(radsift.load(pack), pack, path), "token")
    texts = {"007": "Possible left effusion.", "008": "右胸水を認めます。", "009": "Heart size is normal."}
    folder.joinpath("reports.csv").write_text(
        "id,text\n" + "".join(f"{name},{text}\n" for name, text in texts.items()), "utf-8", newline="\n"
    )
    table = folder.joinpath("reports.csv").read_bytes()
    with TestClient(app, "http://127.0.0.1:8000/worklist", headers={"authorization": "Bearer token"}) as http:
        header = json.dumps({"files": [["reports.csv", len(table)]]}).encode()
        http.post("uploads", content=header + b"\n" + table).raise_for_status()
        while http.get("state").json()["waiting"]:
            time.sleep(0.01)
        for route, step in (
            ("1/decide", {"version": 0, "labels": {"effusion": "0", "cardiomegaly": "1"}}),
            ("2/decide", {"version": 0, "labels": {"effusion": "1"}}),
            ("2/decide", {"version": 1, "labels": {"effusion": "0"}}),
            ("2/undo", {"version": 2}),
        ):
            http.post(f"reports/{route}", json=step).raise_for_status()
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM")


def is_made(name):
    """In any format. A new format needs fixtures, under new names, only for what it stores differently."""
    return any(FOLDER.parent.glob(f"format*/{name}"))


def main(names):
    makers = {ENCODER: make_encoder, DATABASE: make_database} | dict.fromkeys(MODELS, make_model)
    for name in names:
        if name not in makers:
            sys.exit(f"There is no recipe for {name}. Add it to MODELS.")
        if is_made(name):
            sys.exit(f"{name} exists, and is never made again.")
    FOLDER.mkdir(exist_ok=True)
    with chdir(FOLDER):
        for name in names or [name for name in makers if not is_made(name)]:
            with tempfile.TemporaryDirectory(dir=FOLDER.parent) as scratch:
                makers[name](Path(scratch, name))
                Path(scratch, name).rename(FOLDER / name)
            print(f"Made {name}.")
        # A pack is written by hand, so only its answers are made.
        if Path(PACK).exists() and not Path(PACK, ANSWERS).exists():
            write_lines(Path(PACK, ANSWERS), answers(f"{PACK}/pack.toml", CHEST_REPORTS))


if __name__ == "__main__":
    main(sys.argv[1:])
