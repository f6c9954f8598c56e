# Forgets that the lift may go down.
a, b = map(int, input().split())
print((a + b) * (b - a + 1) // 2)
