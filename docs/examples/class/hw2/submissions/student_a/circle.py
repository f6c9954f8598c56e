import math
import sys


def area(radius):
    return math.pi * radius**2


if __name__ == "__main__":
    radius = float(input())
    if radius < 0:
        sys.exit("Error: negative radius")
    print(area(radius))
