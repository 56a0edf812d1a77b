"""What `--set` can change in `sgmoe`, `encoder` and `lstm`."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from radsift.core.labels import Labelling
from radsift.embeddings.encoders import DEFAULT_ENCODER
from radsift.embeddings.pinning import EncoderName
from radsift.methods.presets import PaperOptions
from radsift.methods.sgmoe.combinations import combine_findings

_EPOCHS, _FEWEST_STEPS = 12, 80


class NeuralOptions(PaperOptions):
    paper: ClassVar[Mapping[str, Any]] = {
        "by": "report",
        "epochs": 100,
        "learning_rate": 2e-5,
        "schedule": "constant",
        "validation": 1 / 9,
        "dropout": 0.0,
        "max_reports": 100,
    }

    by: Literal["sentence", "report"] = Field("sentence", description="What is read in one piece.")
    epochs: int | None = Field(None, ge=1, le=10_000, description="By default 12, or enough for 80 steps.")
    batch: int = Field(32, ge=1, description="Reports in a step.")
    learning_rate: float = Field(5e-3, gt=0, le=1, description="AdamW's highest rate.")
    schedule: Literal["decay", "constant"] = Field("decay", description="decay warms up, then falls to 0.")
    dropout: float = Field(0.3, ge=0, lt=1, description="Dropout on a report's encoding.")
    validation: float = Field(0.0, ge=0, le=0.5, description="The share of each class that picks the epoch.")
    patience: int | None = Field(None, ge=1, description="Stop after this many epochs with no better one.")
    memory: int | None = Field(None, ge=1, description="Megabytes for a step, and as many for the cache.")
    combine: bool = Field(False, description="Make a class of each combination of yes/no columns.")
    min_findings: int = Field(3, ge=0, description="The fewest findings in a combination.")
    min_reports: int = Field(20, ge=1, description="The fewest reports of a combination.")
    max_reports: int | None = Field(None, ge=1, description="The most reports kept of a combination.")

    @model_validator(mode="before")
    @classmethod
    def _validate_for_patience(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"validation": 0.1, **given} if given.get("patience") and not given.get("preset") else given

    def epochs_for(self, reports: int) -> int:
        return self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(reports / self.batch)))

    def relabel(self, labelling: Labelling) -> Labelling:
        if not self.combine:
            return labelling
        return combine_findings(labelling, self.min_findings, self.min_reports, self.max_reports)


class EncoderOptions(NeuralOptions):
    paper: ClassVar[Mapping[str, Any]] = {
        **NeuralOptions.paper,
        "encoder": "FacebookAI/roberta-base",
        "layers": 0,
        "adapt": "query-value",
        "pooling": "mean",
    }

    encoder: EncoderName = Field(DEFAULT_ENCODER, description="A Hugging Face name, or a folder.")
    layers: int = Field(1, ge=0, description="How many of the top layers are adapted; 0 is all.")
    adapt: Literal["query-value", "all"] = Field("all", description="Which matrices of a layer are adapted.")
    rank: int = Field(16, ge=1, le=1024, description="LoRA's rank.")
    alpha: float = Field(32.0, gt=0, description="LoRA's scale, times its rank.")
    pooling: Literal["mean", "max", "both"] = Field("both", description="How a report's pieces are joined.")
    precision: Literal["auto", "fp32"] = Field("auto", description="auto is bf16 where that is fast.")


class SgmoeOptions(EncoderOptions):
    paper: ClassVar[Mapping[str, Any]] = {
        **EncoderOptions.paper,
        "min_clusters": 2,
        "max_clusters": 16,
        "normalise": False,
        "prior_scale": 1.0,
        "expert_loss": 0.0,
        "fusion": "sum",
        "gate_rate": 1.0,
    }

    clusters: int | None = Field(None, ge=2, le=64, description="N. By default the silhouette chooses it.")
    min_clusters: int = Field(4, ge=2, le=64, description="The least N that the silhouette may choose.")
    max_clusters: int = Field(6, ge=2, le=64, description="The greatest N that it may choose.")
    normalise: bool = Field(True, description="Scale embeddings to unit length.")
    prior_scale: float = Field(1.0, ge=0, description="Multiplies the distances of the prior gate.")
    expert_loss: float = Field(10.0, ge=0, description="The weight of each expert's own cross-entropy.")
    fusion: Literal["vote", "sum"] = Field("vote", description="vote hears experts on others' classes too.")
    gate_rate: float = Field(0.005, gt=0, le=1, description="The gate's share of the learning rate.")
    prior: bool = Field(True, description="Ablation: false leaves the learned gate alone.")
    gating_loss: float = Field(0.1, ge=0, description="The weight of the gating loss. Ablation: 0.")
    routing: bool = Field(True, description="Ablation: false gives every expert every class.")
    assignment: Literal["semantic", "random"] = Field("semantic", description="Ablation: random.")
