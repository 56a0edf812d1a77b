"""Reports kept for review: their answers under each model, their order, and the decisions on them."""
