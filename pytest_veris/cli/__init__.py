"""The `veris` command: a thin front for the same code."""
