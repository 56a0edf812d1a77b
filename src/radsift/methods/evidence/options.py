"""What `--set` can change in the evidence method."""

from pydantic import Field

from radsift.methods.base import Options


class EvidenceOptions(Options):
    penalty: float = Field(1.0, gt=0, description="Scales every penalty. More gives a simpler model.")
    dropout: float = Field(0.1, ge=0, lt=1, description="Share of features hidden at each step.")
    detectors: int = Field(48, ge=1, le=1024, description="Least number of detectors, for many classes.")
    known_findings: bool = Field(True, description="Start from the findings that radsift knows.")
    steps: int = Field(300, ge=1, le=100_000, description="Training steps.")
