"""A local judge for pytest.

The public names load on first use: every pytest run imports this package, and so does the supervisor.
The `veris` command imports it before pytest does, hence: PYTEST_DONT_REWRITE
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .judge.solution import Execution, Solution
    from .results.case import Verdict

__all__ = ["Execution", "Solution", "Verdict"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .judge import solution

    return getattr(solution, name)
