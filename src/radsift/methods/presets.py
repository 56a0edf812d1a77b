"""`--set preset=paper`, for the methods that depart from their paper by default."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from radsift.methods.base import Options


class PaperOptions(Options):
    """`paper` holds what the preset changes. An option that the user sets wins over it."""

    paper: ClassVar[Mapping[str, Any]] = {}

    preset: Literal["paper"] | None = Field(None, description="The settings of the method's paper.")

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {**cls.paper, **given} if given.get("preset") == "paper" else given

    @property
    def sections(self) -> tuple[str, ...] | None:
        return ("findings",) if self.preset else None
