"""The staging tables, and what each place and concept of the vocabulary means for a stage."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.text.language import read_toml

TABLES: dict[str, Any] = read_toml(Path(__file__).with_name("tables.toml"))
ANY_LOBE = "lung"
OPPOSITE = {"right": "left", "left": "right"}
INVASIONS = {name: label for label, names in TABLES["invasion"].items() for name in names}

# How firmly a report asserts something.
DENIED, UNLIKELY, REMOTE, POSSIBLE, PROBABLE, CERTAIN = range(6)
# The concepts that the stager tells apart. Any other counts as its nearest ancestor among them.
_CONCEPTS = (
    *("thing", "lesion", "nodule", "mass", "node", "fluid", "effusion", "collapse", "consolidation"),
    *("obstructive_atelectasis", "obstructive_pneumonitis", "distal_atelectasis", "lymphadenopathy"),
    *("cancer", "lung_cancer", "primary", "second_primary", "metastasis", "metastatic", "satellite"),
    *(
        "lymphangitic_spread",
        "seeding",
        "malignant",
        "other_cause",
        "other_cancer",
        "benign_look",
        "indeterminate",
    ),
    *("enlarged", "abnormal", "prominent", "fused", "avid", "ring_enhancing", "lytic", "normal"),
    *("ground_glass", "pure", "minimally_solid", "part_solid", "spiculated", "linear", "passive"),
    *("invades", "reaches", "destroys", "blocks", "touches", "beside", "borders", "spares"),
    *("superficial_spread", "lung_surgery", "primary_unseen", "primary_unassessed"),
)


class Site(NamedTuple):
    """A place as each kind of thing that staging knows. `organ` is "system: part", or just the system."""

    name: str
    lobe: str
    station: str
    organ: str
    structure: str
    is_remote: bool


class Place(NamedTuple):
    """A lobe, station or organ. `side` is right, left, bilateral, same, opposite or empty."""

    side: str
    name: str

    @property
    def system(self) -> str:
        return self.name.partition(":")[0]

    def __str__(self) -> str:
        return f"{_SIDE_WORDS.get(self.side, self.side)} {self.name}".strip()


_SIDE_WORDS = {"same": "ipsilateral", "opposite": "contralateral"}


@cache
def sites() -> list[Site]:
    """By the number of each place."""
    known, places = catalogue(), TABLES["places"]
    stations = {
        place: name
        for name, entry in TABLES["stations"].items()
        for place in entry.get("at", [name.replace(" ", "_")])
    }
    meanings = (
        places["lobes"],
        stations,
        *({name: name for name in names} for names in (places["organs"], [*INVASIONS, *places["unstaged"]])),
    )
    found = []
    for name, lobe, station, system, structure in zip(
        known.places, *(_nearest(known.tables.within, known.places, each) for each in meanings), strict=True
    ):
        is_nodal = known.tables.places["kind"][known.places[name]] & r.STATION or name in stations
        organ = f"{system}: {name}" if system not in ("", name) else system
        found.append(
            Site(
                name,
                lobe,
                station * bool(is_nodal),
                organ.replace("_", " "),
                structure * (structure != "other_lobe"),
                bool(known.tables.places["region"][known.places[name]] not in (0, known.places["chest"])),
            )
        )
    return found


@cache
def meanings() -> list[str]:
    """By the number of each concept."""
    known = catalogue()
    return _nearest(known.tables.is_a, known.concepts, {name: name for name in _CONCEPTS})


def _nearest(ancestry: Any, numbers: Mapping[str, int], values: Mapping[str, str]) -> list[str]:
    """For each entry, the value of its deepest ancestor that has one."""
    columns = [numbers[name] for name in values]
    depths = ancestry[:, columns] * ancestry[columns].sum(axis=1)
    names = ["", *values.values()]
    return [names[at] for at in np.where(depths.any(axis=1), depths.argmax(axis=1) + 1, 0)]
