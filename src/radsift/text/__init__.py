"""Sections, sentences, tokens and assertions: what every method and rule reads."""
