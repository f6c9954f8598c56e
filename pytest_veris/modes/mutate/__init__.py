"""Finding the holes in a problem's tests: wrong programs that pass them, each with an input that proves it wrong."""
