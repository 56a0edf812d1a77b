"""Word vectors: learned from reports, read from files or drawn from encoders."""
