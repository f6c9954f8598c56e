"""Prints one input. The same seed gives the same input."""

import random
import sys

random.seed(int(sys.argv[1]))
n = random.randint(100, 200)
print(n)
print(*(random.randint(1, 1000) for _ in range(n)))
