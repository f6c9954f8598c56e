"""Problem packages: Kattis and Polygon, read into one model and verified."""
