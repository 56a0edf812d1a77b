"""Where benchmarks/review_order.py looks for these."""

from radsift.worklist.questions import certainty, questions_of

__all__ = ["certainty", "questions_of"]
