"""Scores as text."""


def figure(score: float) -> str:
    """Six digits or all the whole ones, and never `2.13849e+06`."""
    return f"{score:g}" if abs(score) < 1000 else f"{score:.3f}".rstrip("0").rstrip(".")
