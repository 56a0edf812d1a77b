"""The one path for learned methods: read sections, score, calibrate, flag, explain."""
