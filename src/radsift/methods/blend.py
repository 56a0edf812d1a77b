"""What `auto` trains: one or more methods side by side. Their views are its views, which calibration blends.

`radsift.selection` chooses the members.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field, field_validator

from radsift.core.arrays import Arrays, Floats, arrays_under, prefixed
from radsift.core.card import CardTable, ModelCard
from radsift.core.errors import InputError
from radsift.core.task import Task
from radsift.embeddings.pinning import EncoderName
from radsift.methods import METHOD_NAMES, method_named, parse_options
from radsift.methods.base import Examples, Method, Options
from radsift.text.corpus import Corpus


class Member(BaseModel, frozen=True):
    """`name` tells apart two members of one method."""

    name: str
    method: str
    options: dict[str, Any]


class AutoOptions(Options):
    minutes: float = Field(5.0, gt=0, le=10_000, description="The time to spend on training.")
    methods: tuple[str, ...] = Field((), description="Try only these beside evidence, as A,B,...")
    encoder: EncoderName | None = Field(None, description="The one encoder to use: a name, or a folder.")
    members: tuple[Member, ...] = Field((), description="What was chosen. Training sets it.", repr=False)

    @field_validator("methods", mode="before")
    @classmethod
    def _known_methods(cls, given: str | Sequence[str]) -> tuple[str, ...]:
        names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given)]
        if not set(names) <= (known := dict.fromkeys(name for name in METHOD_NAMES if name != "auto")).keys():
            raise ValueError(f"choose from {', '.join(known)}")
        return tuple(dict.fromkeys(names))


class Blend(Method):
    options_type = AutoOptions

    def __init__(
        self, task: Task, options: AutoOptions, arrays: Arrays, members: Sequence[Method] = ()
    ) -> None:
        super().__init__(task, options, arrays)
        self._members = members or [
            method_named(each.method)(
                task, parse_options(each.method, each.options), arrays_under(arrays, f"{place}.")
            )
            for place, each in enumerate(options.members)
        ]

    @classmethod
    def of(cls, options: AutoOptions, members: Sequence[Method]) -> Self:
        """From fitted methods, one for each of `options.members`."""
        arrays: Arrays = {}
        for place, member in enumerate(members):
            arrays |= prefixed(member.arrays, f"{place}.")
        return cls(members[0].task, options, arrays, members)

    @classmethod
    def fit(cls, examples: Examples, options: AutoOptions, seed: int) -> Self:
        members = [
            method_named(each.method).fit(examples, parse_options(each.method, each.options), seed)
            for each in options.members
        ]
        return cls.of(options, members)

    @property
    def uses_all_cores(self) -> bool:
        return any(member.uses_all_cores for member in self._members)

    def score(self, corpus: Corpus) -> Floats:
        return np.concatenate([member.score(corpus) for member in self._members])

    def score_with_sentences(self, corpus: Corpus) -> tuple[Floats, Floats]:
        whole, alone = zip(*(member.score_with_sentences(corpus) for member in self._members), strict=True)
        return np.concatenate(whole), np.concatenate(alone)

    def describe(self) -> ModelCard:
        whole = ModelCard("")
        for member, method in zip(self.options.members, self._members, strict=True):
            card = method.describe()
            facts = {f"{member.name}: {key}": value for key, value in card.facts.items()}
            whole = whole.joined(replace(card, facts=facts))
        return whole

    def neighbours(self, term: str) -> CardTable:
        for member in self._members[:-1]:
            try:
                return member.neighbours(term)
            except InputError:
                continue
        return self._members[-1].neighbours(term)
