from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
import pytest

from radsift.core.card import CardTable, ModelCard
from radsift.core.results import Results
from radsift.core.task import Target, Task

REPORT = "Small effusion. <script>alert(1)</script> & 右肺に結節。\nNo pneumothorax."


@dataclass
class Element:
    tag: str
    attributes: dict
    text: str = ""
    inside: list = field(default_factory=list)

    def all(self, tag=None, css_class=None):
        return [
            each
            for each in self.inside
            if tag in (None, each.tag) and css_class in (None, *each.attributes.get("class", "").split())
        ]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("page", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        for parent in self.open:
            parent.inside.append(element)
        if tag not in ("meta", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        for element in self.open:
            element.text += data


@pytest.fixture
def read_page():
    def read(path):
        parser = _Parser()
        parser.feed(path.read_text(encoding="utf-8"))
        (page,) = parser.open
        return page

    return read


@pytest.fixture
def make_results():
    """Results and true labels for targets given as {name: classes}. The evidence is the first sentence."""

    def build(classes_by_name, rows=60):
        random = np.random.default_rng(0)
        targets = [
            Target(name, each, 1 if len(each) == 2 else None) for name, each in classes_by_name.items()
        ]
        probabilities = [random.dirichlet(np.ones(len(target.classes)), rows) for target in targets]
        confidence = np.column_stack([each.max(axis=1) for each in probabilities])
        results = Results(
            Task(tuple(targets)),
            [REPORT] * rows,
            np.column_stack([each.argmax(axis=1) for each in probabilities]),
            confidence,
            confidence[:, 0] < 0.6,
            [None] * rows,
            np.tile([0, 15], (rows, len(targets), 1, 1)),
            np.hstack(probabilities),
        )
        return results, {target.name: random.choice(target.classes, rows) for target in targets}

    return build


@pytest.fixture
def card():
    return ModelCard(
        "[bold]<i>Model</i>",
        {"Reports": 3000, "Learning rate": 2e-5},
        ("Too few [/examples].",),
        (
            CardTable(
                "Terms", ("Term", "Weight"), (("結節", 3.0), ("no", -1.0), ("odd", float("nan"))), "bar"
            ),
            CardTable("Loss", ("Epoch", "学習", "$held out"), ((1, 0.9, 1.0), (2, 0.5, None)), "line"),
            CardTable("Nothing", ("Term", "Weight"), (), "bar"),
        ),
    )
