"""How many reports or patients have each label, and which."""
