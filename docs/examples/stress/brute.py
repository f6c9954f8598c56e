"""Slow, but plainly right."""

input()
ends = []
for value in map(int, input().split()):
    ends.append((value, 1 + max((length for last, length in ends if last < value), default=0)))
print(max(length for _, length in ends))
