import pytest
from circle import area


def test_unit_circle():
    assert area(1) == pytest.approx(3.14159, abs=1e-4)


def test_grows_as_the_square():
    assert area(6) == pytest.approx(4 * area(3))
