"""A solution that is surely wrong. It shows how a testing tool says no."""

print("~nonsense~")
