import pytest
from bench import Bench

from pytest_veris.judge.environment import Environment


@pytest.fixture
def bench_with(tmp_path, tmp_path_factory):
    """Makes a bench as a new run would, with this language table."""
    environments = []

    def make(table=""):
        path = tmp_path_factory.mktemp("table") / "languages.toml"
        path.write_text(table)
        environments.append(Environment(1, [path]))
        return Bench(environments[-1], tmp_path)

    yield make
    for environment in environments:
        environment.close(was_interrupted=True)
