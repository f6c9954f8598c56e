"""Finding the cases in a folder or a zip, whatever its layout."""

from .case import Case, DataSet, natural_key
from .discovery import NoCasesError, Search, discover

__all__ = ["Case", "DataSet", "NoCasesError", "Search", "discover", "natural_key"]
