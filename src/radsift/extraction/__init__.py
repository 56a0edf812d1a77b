"""The one reading of what reports say: a `Corpus` in, `Mentions` out. docs/architecture.md has the passes."""
