"""Starts pdb on the terminal, and its program on a file: under_pdb.py INPUT SOURCE."""

import os
import pdb
import sys

terminal = open(os.dup(0))  # noqa: SIM115
os.dup2(os.open(sys.argv.pop(1), os.O_RDONLY), 0)


class OnTerminal(pdb.Pdb):
    def __init__(self, **options: object) -> None:
        super().__init__(stdin=terminal, stdout=sys.stdout)


pdb.Pdb = OnTerminal  # type: ignore[misc, assignment]
pdb.main()
