"""How good a model's answers are: measures with intervals, and comparisons of methods."""

from radsift.evaluation.comparing import compare_results
from radsift.evaluation.evaluating import evaluate_results
from radsift.evaluation.summaries import Comparison, Estimate, Evaluation, TargetEvaluation

__all__ = ["Comparison", "Estimate", "Evaluation", "TargetEvaluation", "compare_results", "evaluate_results"]
