"""What an earlier run leaves behind only to save time."""

import random
from pathlib import Path

import pytest

from pytest_veris.modes.order import long_first
from pytest_veris.problem.cases import Case


@pytest.mark.needs("gcc")
def test_a_build_that_was_begun_for_other_settings_is_not_used(project):
    source = '#include <stdio.h>\nint main(void) { printf("%d", N); }'
    project.write({"p/a.c": source, "p/problem.yaml": "name: a", "p/data/secret/1.in": "", "p/data/secret/1.ans": "1"})
    verdicts = []
    for number in (1, 1, 2):
        project.write({"table.toml": f'[c]\nextra_flags = "-DN={number}"'})
        verdicts += project.judge("p/a.c", "--veris-languages=table.toml", "--veris-time-limit=5").verdicts.values()
    assert verdicts == ["AC", "AC", "WA"]


def test_a_case_that_was_long_starts_first_and_is_reported_in_its_place(project):
    log = project.path / "log"
    solution = f"import time\nn = input()\nopen({str(log)!r}, 'a').write(n)\ntime.sleep(0.8 if n == '9' else 0.05)"
    project.write({"s.py": solution}).cases({n: (f"{n}", "") for n in range(1, 10)})
    for _ in range(2):
        log.write_text("")
        result = project.judge("s.py", "--veris-jobs=2")
    assert [*result.verdicts] == [f"data/{number}" for number in range(1, 10)]
    assert log.read_text().index("9") < 7


def test_reordering_loses_no_case():
    rng = random.Random(1)
    for _ in range(200):
        cases = [Case(name=str(number), input=Path()) for number in range(rng.randrange(12))]
        times = {case.name: rng.choice([0.001, 0.1, 2]) for case in cases if rng.random() < 0.8}
        assert sorted(long_first(cases, times, 4), key=cases.index) == cases
        assert long_first(cases, times, 1) == long_first(cases, {}, 4) == cases
