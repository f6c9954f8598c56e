def check(input, output, answer):
    return abs(float(output) - float(answer)) < 0.01, f"got {float(output)}"
