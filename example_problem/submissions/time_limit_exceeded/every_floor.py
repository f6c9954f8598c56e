# Visits up to two billion floors.
a, b = sorted(map(int, input().split()))
total = 0
for floor in range(a, b + 1):
    total += floor
print(total)
