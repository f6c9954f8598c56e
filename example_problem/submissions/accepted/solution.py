a, b = map(int, input().split())
print((a + b) * (abs(a - b) + 1) // 2)
