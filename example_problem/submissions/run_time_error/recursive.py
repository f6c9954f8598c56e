# Runs out of stack on a long ride.
def ride(low, high):
    return low if low == high else low + ride(low + 1, high)


print(ride(*sorted(map(int, input().split()))))
