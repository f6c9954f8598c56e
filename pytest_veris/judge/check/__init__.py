"""Deciding whether an output is right. Built-in checkers work through files of any size in bounded memory."""

from .base import NoChecker
from .epsilon import EpsilonChecker
from .lines import DiffChecker
from .programs import ProgramChecker
from .protocols import CheckerProtocol
from .tokens import TokenChecker

__all__ = [
    "CheckerProtocol",
    "DiffChecker",
    "EpsilonChecker",
    "NoChecker",
    "ProgramChecker",
    "TokenChecker",
]
