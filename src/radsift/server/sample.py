"""Where benchmarks/review_order.py looks for this."""

from radsift.worklist.sample import ONE_IN

__all__ = ["ONE_IN"]
