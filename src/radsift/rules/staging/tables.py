"""The staging tables, and what each place and concept of the vocabulary means for a stage."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from radsift.core.arrays import Flags, Ints
from radsift.extraction import records as r
from radsift.extraction.concepts import catalogue
from radsift.text.language import read_toml

TABLES: dict[str, Any] = read_toml(Path(__file__).with_name("tables.toml"))
INVASIONS = {name: label for label, names in TABLES["invasion"].items() for name in names}
STATIONS = ("", *TABLES["stations"])
MEDIASTINAL, CERVICAL = map(STATIONS.index, ("mediastinal", "cervical"))

# How firmly a report asserts something.
DENIED, UNLIKELY, REMOTE, POSSIBLE, PROBABLE, CERTAIN = range(6)

# The [traits] of a place, as bits.
(
    LUNG, UPPER, MIDDLE, LOWER, SAME_LOBE, OTHER_LOBE, BASE, CENTRAL, MAIN_BRONCHUS, AIRWAY, PLEURA,
    PERICARDIUM, SURFACE, WALL, BONY, CHEST_BONE, VESSEL, OUTSIDE, USUAL, ADRENAL, BONE, DISTANT, LOW_NECK,
) = (1 << bit for bit in range(len(TABLES["traits"])))  # fmt: skip
NAMED_LOBES = UPPER | MIDDLE | LOWER
LOBES = NAMED_LOBES | SAME_LOBE | OTHER_LOBE

# The concepts that the stager tells apart, as bits. Any other counts as its nearest ancestor among them.
_CONCEPTS = (
    *(
        "lesion",
        "nodule",
        "mass",
        "node",
        "lymphadenopathy",
        "fluid",
        "effusion",
        "collapse",
        "distal_atelectasis",
    ),
    *(
        "obstructive_atelectasis",
        "obstructive_pneumonitis",
        "cancer",
        "lung_cancer",
        "primary",
        "second_primary",
    ),
    *("metastasis", "metastatic", "satellite", "lymphangitic_spread", "seeding", "malignant", "other_cause"),
    *(
        "other_cancer",
        "benign_look",
        "indeterminate",
        "enlarged",
        "prominent",
        "fused",
        "avid",
        "ring_enhancing",
    ),
    *("lytic", "normal", "ground_glass", "pure", "minimally_solid", "part_solid", "spiculated", "linear"),
    *("passive", "invades", "reaches", "destroys", "blocks", "touches", "borders", "spares"),
    *("superficial_spread", "lung_surgery", "primary_unseen", "primary_unassessed"),
)
(
    LESION, NODULE, MASS, NODE, LYMPHADENOPATHY, FLUID, EFFUSION, COLLAPSE, DISTAL_ATELECTASIS,
    OBSTRUCTIVE_ATELECTASIS, OBSTRUCTIVE_PNEUMONITIS, CANCER, LUNG_CANCER, PRIMARY, SECOND_PRIMARY,
    METASTASIS, METASTATIC, SATELLITE, LYMPHANGITIC, SEEDING, MALIGNANT, OTHER_CAUSE,
    OTHER_CANCER, BENIGN_LOOK, INDETERMINATE, ENLARGED, PROMINENT, FUSED, AVID, RING_ENHANCING,
    LYTIC, NORMAL, GROUND_GLASS, PURE, MINIMALLY_SOLID, PART_SOLID, SPICULATED, LINEAR,
    PASSIVE, INVADES, REACHES, DESTROYS, BLOCKS, TOUCHES, BORDERS, SPARES,
    SUPERFICIAL_SPREAD, LUNG_SURGERY, PRIMARY_UNSEEN, PRIMARY_UNASSESSED,
) = (1 << bit for bit in range(len(_CONCEPTS)))  # fmt: skip
NODES = NODE | LYMPHADENOPATHY
OBSTRUCTIVE = OBSTRUCTIVE_ATELECTASIS | OBSTRUCTIVE_PNEUMONITIS
COLLAPSES = COLLAPSE | DISTAL_ATELECTASIS | OBSTRUCTIVE


class Place:
    traits: int
    station: int  # A place in STATIONS.
    level: int  # The N of its nodes on the tumour's side, or 0 if they are not regional.
    organ: int  # The places among the [places] organs, and among all that can be invaded, that it is part of.
    structure: int


@cache
def places() -> r.Table:
    """By the number of each place."""
    known, stations = catalogue(), TABLES["stations"]
    table = np.zeros(len(known.places), r.layout(Place))
    for bit, names in enumerate(TABLES["traits"].values()):
        held, left_out = (
            [name.lstrip("-") for name in names if (name[0] == "-") == sign] for sign in (False, True)
        )
        table["traits"] |= (known.parts_of(*held) & ~known.parts_of(*left_out)) << bit
    homes = {
        place: name for name, entry in stations.items() for place in entry.get("at", [name.replace(" ", "_")])
    }
    has_nodes = (known.tables.places["kind"] & r.STATION != 0) | np.isin([*known.places], [*homes])
    numbers = {known.places[place]: STATIONS.index(name) for place, name in homes.items()}
    table["station"] = _nearest(known.tables.within, numbers) * has_nodes
    table["level"] = np.array([0, *(int(entry.get("n", ["N0"])[0][1]) for entry in stations.values())])[
        table["station"]
    ]
    structures = {*INVASIONS, *TABLES["places"]["unstaged"]} - {"other_lobe"}
    for column, names in (("organ", TABLES["places"]["organs"]), ("structure", sorted(structures))):
        table[column] = _nearest(
            known.tables.within, {known.places[name]: known.places[name] for name in names}
        )
    return table


@cache
def meanings() -> Ints:
    """By the number of each concept."""
    known = catalogue()
    return _nearest(known.tables.is_a, {known.concepts[name]: 1 << bit for bit, name in enumerate(_CONCEPTS)})


def _nearest(ancestry: Flags, values: Mapping[int, int]) -> Ints:
    """For each entry, the value of its deepest ancestor that has one, or 0."""
    depths = ancestry[:, [*values]] * ancestry[[*values]].sum(axis=1)
    return np.where(depths.any(axis=1), np.array([*values.values()])[depths.argmax(axis=1)], 0)
