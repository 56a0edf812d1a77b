"""T, N and M from the lung guideline's bands, which a few scans cannot teach.

T's band is that of the largest size; N's and M's are the highest levels that a report's terms reach.
The learner gets one more class, "as the band says", in place of every label that agrees with its report's
band. So it learns only the exceptions, such as invasion. With n different patients, a band also has a
weight of its own:  p = (n p_learned + 20 band) / (n + 20).
"""

import re
from typing import NamedTuple, Self

import numpy as np

from radsift.core.arrays import Arrays, Flags, Floats, Ints
from radsift.core.task import Target
from radsift.rules.staging.tables import TABLES

# For each scale: the part of a class that names a band, and each band's greatest value.
_SCALES = (
    (r"[cp]?(t(?:[0-4x](?:[a-d]|mi)?|is))", TABLES["size"]["solid"]),
    (r"[cp]?(n[0-3x])[a-c]?", {"N0": 0, "N1": 1, "N2": 2, "N3": 3}),
    (r"[cp]?(m(?:[0x]|1[a-c]?))[12]?", {"M0": 0, "M1a": 1, "M1b": 2, "M1c": 3}),
)
# On model-written reports, the forest's exceptions begin to help between 12 and 40 patients.
_WORTH_PATIENTS = 20


class Measures(NamedTuple):
    """Shape (reports, scales): the size, then any levels. An estimated size is not stated."""

    values: Floats
    is_stated: Flags


class Bands:
    """On one scale: each band's greatest value and its shares of the classes, and a stated one's weight."""

    def __init__(self, arrays: Arrays, scales: int, classes: int) -> None:
        self.arrays, self._scale = arrays, int(arrays["scale"].item()) if "scale" in arrays else 0
        self._limits, self._shares, self._weight = arrays["limits"], arrays["shares"], arrays["weight"].item()
        if self._shares.shape != (len(self._limits) + 1, classes) or self._scale not in range(scales):
            raise ValueError("The bands do not fit the classes or the pack.")

    @classmethod
    def of(cls, target: Target, scales: int, patients: int) -> Self | None:
        """None unless the classes are categories of a scale. A class such as T1 takes all of its bands."""
        for scale, (pattern, table) in enumerate(_SCALES[:scales]):
            names = [
                match[1] for each in target.classes if (match := re.fullmatch(pattern, str(each).lower()))
            ]
            if len(names) < len(target.classes):
                continue
            fits = np.array([[band.lower().startswith(name) for name in names] for band in table])
            # A band that the labels lack favours no class, so its reports get a low confidence.
            fits[~fits.any(axis=1)] = True
            arrays: Arrays = {
                "scale": np.array([scale], np.int32),
                "limits": np.array([*table.values()][:-1], np.float32),
                "shares": (fits / fits.sum(axis=1, keepdims=True)).astype(np.float32),
                "weight": np.array([_WORTH_PATIENTS / (_WORTH_PATIENTS + patients)], np.float32),
            }
            return cls(arrays, scales, len(names))
        return None

    def recode(self, codes: Ints, measures: Measures) -> Ints:
        """The codes to learn. "As the band says" follows the last class."""
        band, is_stated = self._read(measures)
        return np.where((band[np.arange(len(codes)), codes] == 1) & is_stated, self._shares.shape[1], codes)

    def resolve(self, learned: Floats, measures: Measures) -> Floats:
        """From the probabilities of the codes that were learned, those of the target's classes."""
        band, is_stated = self._read(measures)
        weight = np.float32(self._weight) * is_stated[:, np.newaxis]
        return np.asarray((1 - weight) * (learned[:, :-1] + learned[:, -1:] * band) + weight * band)

    def _read(self, measures: Measures) -> tuple[Floats, Flags]:
        values, is_stated = measures.values[:, self._scale], measures.is_stated[:, self._scale]
        return self._shares[np.searchsorted(self._limits, values)], is_stated
