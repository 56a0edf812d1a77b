"""Streaming an archive through a job into a table."""
