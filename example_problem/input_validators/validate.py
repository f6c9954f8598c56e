import re
import sys

INTEGER = rb"(0|-?[1-9][0-9]*)"

line = re.fullmatch(INTEGER + b" " + INTEGER + b"\n", sys.stdin.buffer.read())
if not line:
    sys.exit("expected one line with two integers")
if any(abs(int(floor)) > 10**9 for floor in line.groups()):
    sys.exit("a floor is out of range")
sys.exit(42)
