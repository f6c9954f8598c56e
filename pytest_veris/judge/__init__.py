"""Judging itself: cases, builds, processes, checkers and verdicts. It knows nothing of pytest."""
