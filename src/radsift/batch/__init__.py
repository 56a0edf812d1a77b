"""Streaming an archive through a model into a file."""
