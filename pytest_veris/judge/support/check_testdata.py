"""Runs a .ctd validator. Unlike `-m checktestdata`, a script can be forked in a search."""

import locale  # noqa: F401
import shutil  # noqa: F401  # argparse would load these two anew in every fork

from checktestdata.pyctd import main  # type: ignore[import-untyped]

main()
