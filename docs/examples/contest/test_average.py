from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_veris import Solution


@settings(deadline=None, max_examples=20)
@given(numbers=st.lists(st.integers(0, 1000), min_size=1))
def test_lies_between_the_extremes(veris_solution: Solution, numbers: list[int]) -> None:
    run = veris_solution.run(" ".join(map(str, numbers)))
    assert run.ok, run.message
    assert min(numbers) <= float(run.stdout) <= max(numbers)
