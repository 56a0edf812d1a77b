"""What `--set` can change in the word-vector methods."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, field_validator

from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.methods.classifiers import ClassifierOptions


class VectorOptions(ClassifierOptions):
    paper: ClassVar[Mapping[str, Any]] = {"negation": False, "dimensions": 100}

    dimensions: int = Field(200, ge=2, le=1024, description="Length of a word vector, unless a file sets it.")
    window: int = Field(10, ge=1, le=50, description="How far apart two words of a sentence may be to count.")
    passes: int = Field(25, ge=1, le=10_000, description="Passes that train the word vectors.")
    pooling: Literal["mean", "max", "both"] = Field("both", description="How word vectors are combined.")
    by: Literal["sentence", "report"] = Field("sentence", description="What they are combined over.")
    negation: bool = Field(True, description="Pool denied words apart from the others.")


class KnowledgeOptions(VectorOptions):
    paper: ClassVar[Mapping[str, Any]] = {**VectorOptions.paper, "frozen": True, "context": True}

    knowledge: str = Field(DEFAULT_ENCODER, min_length=1, description="A vector file or an encoder.")
    pull: float = Field(1.0, ge=0, le=1e9, description="How strongly words are held to the base's vectors.")
    frozen: bool = Field(False, description="An infinite pull: the base's vectors do not move.")
    context: bool = Field(False, description="Add each word's learned context vector to its own.")
    base_words: int = Field(100_000, ge=1, description="How many of a file's first words the model keeps.")

    @field_validator("knowledge", mode="before")
    @classmethod
    def _accept_path(cls, given: object) -> object:
        return os.fspath(given) if isinstance(given, os.PathLike) else given
