"""T from the lung guideline's size bands, which a few scans cannot teach.

The forest gets one more class, "as the band says", in place of every label that agrees with its report's
stated size. So it learns only the exceptions, such as invasion. With n different patients, a stated size's
band also has a weight of its own:  p = (n p_forest + 20 band) / (n + 20).
"""

import re
from typing import Self

import numpy as np

from radsift.core.arrays import Arrays, Flags, Floats, Ints
from radsift.core.task import Target
from radsift.rules.staging.tables import TABLES

_T_CATEGORY = re.compile(r"[cp]?(t(?:[0-4x](?:[a-d]|mi)?|is))")
# On model-written reports, the forest's exceptions begin to help between 12 and 40 patients.
_WORTH_PATIENTS = 20


class Bands:
    """Each band's greatest size and its shares of the classes, and the weight of a stated size's band."""

    def __init__(self, arrays: Arrays, classes: int) -> None:
        self.arrays = arrays
        self._limits, self._shares, self._weight = arrays["limits"], arrays["shares"], arrays["weight"].item()
        if self._shares.shape != (len(self._limits) + 1, classes):
            raise ValueError("The size bands do not fit the classes.")

    @classmethod
    def of(cls, target: Target, patients: int) -> Self | None:
        """None unless the classes are T categories. A class such as T1 takes all of its bands."""
        names = [match[1] for each in target.classes if (match := _T_CATEGORY.fullmatch(str(each).lower()))]
        if len(names) < len(target.classes):
            return None
        table = TABLES["size"]["solid"]
        fits = np.array([[band.lower().startswith(name) for name in names] for band in table])
        # A band that the labels lack favours no class, so its reports get a low confidence.
        fits[~fits.any(axis=1)] = True
        arrays: Arrays = {
            "limits": np.array([*table.values()][:-1], np.float32),
            "shares": (fits / fits.sum(axis=1, keepdims=True)).astype(np.float32),
            "weight": np.array([_WORTH_PATIENTS / (_WORTH_PATIENTS + patients)], np.float32),
        }
        return cls(arrays, len(names))

    def recode(self, codes: Ints, sizes: Floats, is_stated: Flags) -> Ints:
        """The codes to learn. "As the band says" follows the last class."""
        agrees = self._by_size(sizes)[np.arange(len(codes)), codes] == 1
        return np.where(agrees & is_stated, self._shares.shape[1], codes)

    def resolve(self, learned: Floats, sizes: Floats, is_stated: Flags) -> Floats:
        """From the probabilities of the codes that were learned, those of the target's classes."""
        band, weight = self._by_size(sizes), np.float32(self._weight) * is_stated[:, np.newaxis]
        return np.asarray((1 - weight) * (learned[:, :-1] + learned[:, -1:] * band) + weight * band)

    def _by_size(self, sizes: Floats) -> Floats:
        return np.asarray(self._shares[np.searchsorted(self._limits, sizes)])
