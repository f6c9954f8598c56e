"""Exits with 0 if the input is valid."""

import sys

[n], values = ([int(word) for word in line.split()] for line in sys.stdin)
assert 1 <= n == len(values)
assert all(1 <= value <= 1000 for value in values)
