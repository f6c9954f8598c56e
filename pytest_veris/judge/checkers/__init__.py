"""Deciding whether an output is right. Built-in checkers work through files of any size in bounded memory."""

from .base import Checker, Decision, NoChecker
from .epsilon import EpsilonChecker
from .lines import DiffChecker
from .programs import ProgramChecker, Protocol
from .tokens import TokenChecker

__all__ = [
    "Checker",
    "Decision",
    "DiffChecker",
    "EpsilonChecker",
    "NoChecker",
    "ProgramChecker",
    "Protocol",
    "TokenChecker",
]
