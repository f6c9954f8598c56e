"""The one way to run a program. It returns facts; verdicts are decided elsewhere."""

from .records import MIB, Command, Dialogue, Limits, Run
from .runner import Runner

__all__ = ["MIB", "Command", "Dialogue", "Limits", "Run", "Runner"]
