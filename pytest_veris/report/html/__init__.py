"""The parts that veris adds to pytest-html's page."""

from .rendering import render

__all__ = ["render"]
