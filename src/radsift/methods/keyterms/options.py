"""The settings of `keyterms`."""

import re
from typing import Literal

from pydantic import Field

from radsift.core.errors import InputError
from radsift.core.task import Task
from radsift.methods.base import Options

_N_CATEGORY = re.compile(r"[cp]?N[0-3X][a-c]?", re.IGNORECASE)


class KeyTermOptions(Options):
    pack: str = Field("lung", description="A built-in pack's name, or a .toml term pack.")
    focus: str = Field(
        "lymph,node,nodal,lymphadenopathy,adenopathy,リンパ,LN",
        description="The words that choose the sentences of the third count.",
    )
    negation: Literal["sentence", "mention"] = Field("sentence", description="What a negation leaves out.")
    facts: bool = Field(False, description="Add the lung stager's facts as features.")
    bands: bool | None = Field(
        None, description="Start T, N and M from the lung bands. By default, with a lung pack and no preset."
    )
    vote: str = Field("auto", description="The targets that get the soft vote: auto, all, none, or names.")
    forest_importance: float = Field(0.001, ge=0, lt=1, description="A forest's features must exceed this.")
    vote_importance: float = Field(0.005, ge=0, lt=1, description="A soft vote's features must exceed this.")
    trees: int = Field(200, ge=1, le=5000, description="Trees in each forest that is not searched for.")
    size_trees: int = Field(500, ge=1, le=5000, description="Trees in the size estimator, unless searched.")
    preset: Literal["default", "paper"] = Field("default", description="paper runs the full searches.")

    @property
    def searches(self) -> bool:
        return self.preset == "paper"

    @property
    def uses_bands(self) -> bool:
        is_usual = self.preset == "default" and self.pack in ("lung", "lung-en", "lung-ja")
        return is_usual if self.bands is None else self.bands

    @property
    def focus_words(self) -> list[str]:
        return _listed(self.focus)

    def voted(self, task: Task) -> list[str]:
        """The targets that are learned as the paper learns N. The others are learned as it learns T and M."""
        if self.vote == "auto":
            return [
                target.name
                for target in task.targets
                if target.name in ("n", "N") or all(_N_CATEGORY.fullmatch(str(c)) for c in target.classes)
            ]
        names = {"all": task.names, "none": []}.get(self.vote, _listed(self.vote))
        if unknown := [name for name in names if name not in task.names]:
            known = ", ".join(task.names)
            raise InputError(
                f"Option 'vote' names {unknown[0]!r}. Give auto, all, none, or some of: {known}."
            )
        return names


def _listed(text: str) -> list[str]:
    return [name for part in re.split("[,、，]", text) if (name := part.strip())]
