"""Problems with a planted bug, in as many input shapes as possible.

Each has a generator of rows, and a function that reads an input strictly, asserts that it is valid, and says whether
the buggy solution and the right one disagree on it.
"""

import random
from itertools import accumulate, combinations, pairwise
from math import gcd

PROBLEMS = {}


class Input:
    def __init__(self, text):
        assert text.endswith(b"\n")
        self.lines = text.decode().split("\n")[:-1]

    def words(self):
        assert self.lines
        line = self.lines.pop(0)
        assert line == " ".join(line.split())
        return line.split()

    def word(self, alphabet, length=None):
        words = self.words()
        assert len(words) == 1
        assert set(words[0]) <= set(alphabet)
        assert length in (None, len(words[0]))
        return words[0]

    def ints(self, count, least=1, most=10**9):
        values = [int(word) for word in self.words()]
        assert count in (None, len(values))
        assert all(least <= value <= most for value in values)
        return values

    def rows(self, count, width, least=1, most=10**9):
        return [self.ints(width, least, most) for _ in range(count)]


class Problem:
    def __init__(self, rows, disagree):
        self.rows, self.disagree = rows, disagree

    def generate(self, seed):
        return "".join(" ".join(map(str, row)) + "\n" for row in self.rows(random.Random(seed))).encode()

    def judge(self, text):
        """True if the bug shows, False if not, and None if the input is not valid."""
        try:
            source = Input(text)
            result = bool(self.disagree(source))
        except (AssertionError, ValueError):
            return None
        return None if source.lines else result

    def first_failure(self, start=1):
        return next(text for text in map(self.generate, range(start, start + 5000)) if self.judge(text))


def problem(rows):
    def register(disagree):
        PROBLEMS[disagree.__name__] = Problem(rows, disagree)

    return register


def numbers(rng, count, least, most):
    return [rng.randint(least, most) for _ in range(count)]


def letters(rng, count, alphabet):
    return "".join(rng.choices(alphabet, k=count))


def tree(rng, n):
    labels = rng.sample(range(1, n + 1), n)
    edges = [rng.sample([labels[child], labels[rng.randrange(child)]], 2) for child in range(1, n)]
    return rng.sample(edges, len(edges))


def connected(rng, n, extra):
    edges = {frozenset(edge) for edge in tree(rng, n)}
    edges |= {frozenset(rng.sample(range(1, n + 1), 2)) for _ in range(extra)}
    return [rng.sample(sorted(edge), 2) for edge in edges]


def distances(edges, start):
    """By breadth-first search, which is wrong where the weights differ."""
    found = {start: 0}
    queue = [start]
    for here in queue:
        for u, v, *weight in edges:
            if here in (u, v) and u + v - here not in found:
                found[u + v - here] = found[here] + (weight or [1])[0]
                queue.append(u + v - here)
    return found


def read_graph(source, n, m, width=2):
    edges = source.rows(m, width)
    assert all(u != v and max(u, v) <= n for u, v, *_ in edges)
    assert len({frozenset(edge[:2]) for edge in edges}) == m
    assert len(distances(edges, 1)) == n
    return edges


def longest_chain(values, follows):
    best = []
    for value in values:
        best.append(
            1 + max((length for length, old in zip(best, values, strict=False) if follows(old, value)), default=0)
        )
    return max(best)


@problem(lambda rng: [[n := rng.randint(150, 300)], numbers(rng, n, 1, 60)])
def array(source):
    """The longest increasing subsequence lets equal values in."""
    values = source.ints(*source.ints(1))
    return longest_chain(values, int.__lt__) != longest_chain(values, int.__le__)


@problem(lambda rng: [[200], numbers(rng, 200, -(10**9), 10**9)])
def overflow(source):
    """The best prefix sum is kept in 32 bits."""
    return max(accumulate(source.ints(*source.ints(1), least=-(10**9)))) >= 2**31


@problem(lambda rng: [[n := rng.randint(150, 300), rng.randint(1, 900)], sorted(numbers(rng, n, 1, 900))])
def sorted_array(source):
    """A search finds the last of equal values, not the first."""
    n, wanted = source.ints(2)
    values = source.ints(n)
    assert values == sorted(values)
    return values.count(wanted) > 1


@problem(lambda rng: [[n := rng.randint(150, 300)], rng.sample(range(1, n + 1), n)])
def permutation(source):
    """Inversions are counted between neighbours only."""
    values = source.ints(*source.ints(1))
    assert sorted(values) == list(range(1, len(values) + 1))
    return sum(a > b for a, b in pairwise(values)) != sum(a > b for a, b in combinations(values, 2))


@problem(lambda rng: [[letters(rng, rng.randint(300, 500), "abc")], [letters(rng, rng.randint(2, 4), "abc")]])
def strings(source):
    """Overlapping matches are missed."""
    text, pattern = source.word("abc"), source.word("abc")
    return text.count(pattern) != sum(text.startswith(pattern, start) for start in range(len(text)))


@problem(
    lambda rng: [[n := rng.randint(15, 25), m := rng.randint(15, 25)], *([letters(rng, m, "..#")] for _ in range(n))]
)
def grid(source):
    """Walls that touch at a corner are taken to be joined."""
    n, m = source.ints(2)
    rows = [source.word(".#", m) for _ in range(n)]
    return any(a[j : j + 2] + b[j : j + 2] in ("#..#", ".##.") for a, b in pairwise(rows) for j in range(m - 1))


@problem(lambda rng: [[15, 15], *(numbers(rng, 15, 0, 99) for _ in range(15))])
def matrix(source):
    """The best path down and right is chosen greedily."""
    n, m = source.ints(2)
    rows = source.rows(n, m, least=0)
    best = [0] * m
    for row in rows:
        for j in range(m):
            best[j] = row[j] + max(best[max(0, j - 1) : j + 1])
    i, j, total = 0, 0, rows[0][0]
    while steps := [(rows[a][b], a, b) for a, b in ((i + 1, j), (i, j + 1)) if a < n and b < m]:
        gain, i, j = max(steps)
        total += gain
    return total != best[-1]


@problem(lambda rng: [[n := rng.randint(80, 120)], *tree(rng, n)])
def tree_edges(source):
    """The diameter is measured from vertex 1."""
    [n] = source.ints(1)
    edges = read_graph(source, n, n - 1)
    first = distances(edges, 1)
    return max(first.values()) != max(distances(edges, max(first, key=first.get)).values())


@problem(lambda rng: [[n := rng.randint(100, 150)], [rng.randint(1, i) for i in range(1, n)], numbers(rng, n, 1, 50)])
def tree_parents(source):
    """The maximum of a subtree looks no deeper than the children."""
    [n] = source.ints(1)
    parents, values = source.ints(n - 1), source.ints(n)
    assert all(parent < child for child, parent in enumerate(parents, 2))
    deep, shallow = values[:], values[:]
    for child, parent in reversed(list(enumerate(parents, 1))):
        deep[parent - 1] = max(deep[parent - 1], deep[child])
        shallow[parent - 1] = max(shallow[parent - 1], values[child])
    return deep != shallow


def weighted_graph(rng):
    edges = connected(rng, n := rng.randint(40, 60), 50)
    return [[n, len(edges)], *([*edge, rng.randint(1, 1000)] for edge in edges)]


@problem(weighted_graph)
def graph(source):
    """Shortest paths by breadth-first search."""
    n, m = source.ints(2, least=0)
    edges = read_graph(source, n, m, width=3)
    found = distances(edges, 1)
    return any(abs(found[u] - found[v]) > weight for u, v, weight in edges)


def updates_and_sums(rng):
    n, q = rng.randint(50, 100), rng.randint(50, 100)
    kinds = lambda: [[1, rng.randint(1, n), rng.randint(1, 1000)], [2, *sorted(numbers(rng, 2, 1, n))]]  # noqa: E731
    return [[n, q], numbers(rng, n, 1, 1000), *(rng.choice(kinds()) for _ in range(q))]


@problem(updates_and_sums)
def queries(source):
    """A Fenwick tree forgets to store an update, so the second one at a position goes wrong."""
    n, q = source.ints(2)
    start = source.ints(n)
    right, wrong, differs = start[:], start[:], False
    for kind, a, b in source.rows(q, 3):
        assert (kind == 1 and a <= n) or (kind == 2 and a <= b <= n)
        if kind == 1:
            right[a - 1] = b
            wrong[a - 1] += b - start[a - 1]
        else:
            differs |= sum(right[a - 1 : b]) != sum(wrong[a - 1 : b])
    return differs


def many_arrays(rng):
    cases = [[[n := rng.randint(5, 20)], numbers(rng, n, 1, 100)] for _ in range(rng.randint(15, 30))]
    return [[len(cases)], *(row for case in cases for row in case)]


@problem(many_arrays)
def several_cases(source):
    """The set of values is not cleared between cases."""
    cases = [set(source.ints(*source.ints(1))) for _ in range(*source.ints(1))]
    return any(a & b for a, b in combinations(cases, 2))


@problem(lambda rng: [[n := rng.randint(100, 150)], *(sorted(rng.sample(range(1, 2000), 2)) for _ in range(n))])
def intervals(source):
    """Merging takes the end of the later interval, though it may lie inside the earlier one."""
    spans = source.rows(*source.ints(1), 2)
    assert all(left < right for left, right in spans)
    return any(b[1] < a[1] for a, b in pairwise(sorted(spans)))


@problem(lambda rng: [numbers(rng, 2, 1, 10**9) for _ in range(rng.randint(100, 200))])
def pairs_to_the_end(source):
    """A fraction is reduced by small primes only."""
    return any(gcd(gcd(a, b), 30) == 1 < gcd(a, b) for a, b in source.rows(len(source.lines), 2))


def brackets(rng):
    text = ""
    for _ in range(rng.randint(110, 150)):
        place = rng.randint(0, len(text))
        text = text[:place] + rng.choice(["()", "[]"]) + text[place:]
    return [[len(text)], [text]]


@problem(brackets)
def bracket_sequence(source):
    """The stack holds three."""
    stack, deepest = [], 0
    for char in source.word("()[]", *source.ints(1)):
        if char in "([":
            stack.append(char)
        else:
            assert "".join(stack[-1:]) + char in ("()", "[]")
            stack.pop()
        deepest = max(deepest, len(stack))
    assert not stack
    return deepest > 3


def named_commands(rng):
    rows = [rng.choice([["add", x], ["remove", x], ["size"]]) for x in numbers(rng, rng.randint(100, 200), 1, 30)]
    return [[len(rows)], *rows]


@problem(named_commands)
def commands(source):
    """A multiset is kept in a set."""
    bag, differs = [], False
    for _ in range(*source.ints(1)):
        match source.words():
            case ["size"]:
                differs |= len(bag) != len(set(bag))
            case ["add", value] if int(value) > 0:
                bag.append(value)
            case ["remove", value] if int(value) > 0:
                if value in bag:
                    bag.remove(value)
            case _:
                raise ValueError
    return differs


def many_trees(rng):
    rows = [[t := rng.randint(5, 10)]]
    for n, q in zip(numbers(rng, t, 5, 20), numbers(rng, t, 1, 10), strict=True):
        rows += [[n, q], numbers(rng, n, 1, 10**6), *tree(rng, n), *(numbers(rng, 2, 1, n) for _ in range(q))]
    return rows


@problem(many_trees)
def several_trees_with_queries(source):
    """The maximum on a path is taken over its first two vertices and its last."""
    differs = False
    for _ in range(*source.ints(1)):
        n, q = source.ints(2)
        values, edges = source.ints(n), read_graph(source, n, n - 1)
        for u, v in source.rows(q, 2, most=n):
            there, back = distances(edges, u), distances(edges, v)
            path = [values[w - 1] for w in sorted(there, key=there.get) if there[w] + back[w] == there[v]]
            differs |= max(path) != max(path[:2] + path[-1:])
    return differs


def three_digraphs(rng):
    rows = [[3]]
    for n in numbers(rng, 3, 20, 40):
        rows += [[n, m := n + rng.randrange(50)], *([*numbers(rng, 2, 1, n), rng.randint(1, 10**9)] for _ in range(m))]
    return rows


@problem(three_digraphs)
def several_digraphs(source):
    """Two thousand million is taken for infinity."""
    differs = False
    for _ in range(*source.ints(1)):
        n, m = source.ints(2)
        arcs, found = source.rows(m, 3), {1: 0}
        assert all(max(u, v) <= n for u, v, _ in arcs)
        for u, v, weight in arcs * n:
            if u in found:
                found[v] = min(found.get(v, 10**18), found[u] + weight)
        differs |= found.get(n, 0) >= 2 * 10**9
    return differs
