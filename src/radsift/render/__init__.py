"""Evaluations, model cards and predictions for people to read: terminal tables and HTML pages."""

from radsift.render.pages import write_card_page, write_comparison_page, write_evaluation_page
from radsift.render.predictions import open_predictions_page
from radsift.render.reports import MAX_PAGE_REPORTS
from radsift.render.terminal import print_card, print_comparison, print_evaluation

__all__ = [
    "MAX_PAGE_REPORTS",
    "open_predictions_page",
    "print_card",
    "print_comparison",
    "print_evaluation",
    "write_card_page",
    "write_comparison_page",
    "write_evaluation_page",
]
