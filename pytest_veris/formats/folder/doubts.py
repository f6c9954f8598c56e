"""Sources that lie beside a problem's cases, though nothing says that they solve that problem.

No name or text tells `simulation.py` from a wrong solution, or `maze.py` and `knights.py` from two people's
solutions of one problem. Passing a case does.
"""

from collections.abc import Collection
from pathlib import Path

from .names import key, problem_name, words

FLAWS = {"wa", "tle", "mle", "rte", "wrong", "bad", "slow", "brute", "bruteforce", "bf", "naive"}
METHODS = {"dp", "greedy", "bfs", "dfs", "recursive", "iterative", "linear", "quadratic", "cubic", "squared"}
MAIN_SOLUTIONS = {"sol", "solution", "main"}


def rivals(source: Path, sharing: Collection[Path], inputs: Collection[Path]) -> list[Path]:
    """Those of `sharing` whose cases these may be instead. None, if the source's name ties it to the problem."""
    name = problem_name(source.stem)
    if len(key(name)) < 2 or _is_an_attempt(source):
        return []
    labels = {*source.parent.parts[-2:], *(label for path in inputs for label in (path.stem, path.parent.name))}
    titles = [title for title in map(problem_name, labels) if title]
    if any(title[0] == name[0] or key(title) == key(name) for title in titles):
        return []
    others = (path for path in sharing if problem_name(path.stem)[:1] != name[:1] and not _is_an_attempt(path))
    return [path for path in others if problem_name(path.stem) or path.stem.lower() in MAIN_SOLUTIONS]


def _is_an_attempt(source: Path) -> bool:
    return not (FLAWS | METHODS).isdisjoint(words(source.stem))
