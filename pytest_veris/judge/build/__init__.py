"""Turning sources into programs, once."""

from .builder import Builder
from .program import Program, Source

__all__ = ["Builder", "Program", "Source"]
