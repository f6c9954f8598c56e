"""A problem's own programs: building them, and generating, validating and answering with them."""
