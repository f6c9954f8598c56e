"""The mistakes that a Python source has room for."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate, pairwise

from .mistakes import (
    COMPARISONS,
    FEW,
    NEAR_NAMES,
    NEEDLESS_CALLS,
    OPERATIONS,
    RESETS,
    Mistake,
    Mutation,
    fewer_decimals,
    other_numbers,
)

Placed = ast.expr | ast.stmt
ATOMS = (ast.Name, ast.Constant, ast.Call, ast.Subscript, ast.Attribute, ast.List)
INFINITE = re.compile(rb"""float\(["']\+?inf\w*["']\)|(math\.)?inf|sys\.maxsize""", re.IGNORECASE)
OPERATOR = re.compile(rb"#.*|([<>=!]=|//|[-+<>])")
UNTOUCHED = (ast.Assert, ast.JoinedStr, ast.pattern, ast.Raise)


def python_changes(source: bytes, beside: bytes) -> list[Mutation]:
    """Raises SyntaxError."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    return list(_PythonSource(source, beside).within(tree))


class _PythonSource:
    def __init__(self, source: bytes, beside: bytes) -> None:
        self._source, self._program = source, source + beside
        self._twins: dict[str, str] = {}
        """Names that were set together, as `n, m`, are easily mixed up."""
        self._starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def within(self, parent: ast.AST) -> Iterator[Mutation]:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, UNTOUCHED) or self._is_idle(node):
                continue
            if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
                names = [each.id for each in node.elts if isinstance(each, ast.Name)]
                self._twins |= zip(names, names[1:] + names[-2:-1], strict=False)
            if isinstance(node, ast.stmt):
                yield from self._early_end(node, parent)
                yield from self._statement(node, parent)
            elif isinstance(node, ast.expr):
                yield from self._expression(node)
            elif isinstance(node, ast.comprehension):
                yield from (self._change(test, b"True", Mistake.CONDITION) for test in node.ifs)
            yield from self.within(node)

    def _is_idle(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.FunctionDef) or node.name.startswith("__"):
            return False
        return self._program.count(node.name.encode()) == 1

    def _early_end(self, node: ast.stmt, parent: ast.AST) -> Iterator[Mutation]:
        """The first that fits is taken for the best, or one that does not fit for the last."""
        if isinstance(parent, ast.For | ast.While) and isinstance(node, ast.If) and node in parent.body:
            if isinstance(last := node.body[-1], ast.Continue):
                yield self._change(last, b"break", Mistake.EARLY)
            elif isinstance(last, ast.Assign | ast.AugAssign | ast.Expr):
                yield self._change(last, self._text(last) + b"; break", Mistake.EARLY)

    def _statement(self, node: ast.stmt, parent: ast.AST) -> Iterator[Mutation]:
        match node:
            case ast.If(test=test) if b"__name__" not in self._text(test):
                yield self._change(test, b"False", Mistake.SPECIAL_CASE)
                yield self._change(test, b"True", Mistake.CONDITION)
            case ast.While() if not any(isinstance(each, ast.Break | ast.Continue) for each in ast.walk(node)):
                start = self._span(node)[0]
                yield Mutation(start, start + len("while"), b"if", Mistake.STEP)
            case ast.AugAssign(op=op, target=target, value=value):
                yield self._change(node, b"%s = %s" % (self._text(target), self._text(value)), Mistake.OPERATION)
                yield self._change(node, b"pass", Mistake.MODULUS if isinstance(op, ast.Mod) else Mistake.STEP)
            case ast.Expr(value=ast.Call(func=function)) if _name(function) not in ("print", "setrecursionlimit"):
                yield self._change(node, b"pass", Mistake.RESET if _name(function) in RESETS else Mistake.STEP)
            case ast.Assign(value=value) if not isinstance(parent, ast.Module | ast.FunctionDef):
                is_reset = isinstance(value, ast.Constant | ast.List | ast.Dict)
                yield self._change(node, b"pass", Mistake.RESET if is_reset else Mistake.STEP)
            case ast.Break() | ast.Continue():
                yield self._change(node, b"pass", Mistake.STEP)

    def _expression(self, node: ast.expr) -> Iterator[Mutation]:
        match node:
            case _ if INFINITE.fullmatch(self._text(node)) and not isinstance(getattr(node, "ctx", None), ast.Store):
                yield from (self._change(node, text, Mistake.INFINITY) for text in (b"(10**9)", b"(10**6)"))
            case ast.Constant(value=int(value) | float(value)) if not isinstance(value, bool):
                yield from (self._change(node, b"%a" % other, mistake) for other, mistake in other_numbers(value))
            case ast.Name(id=name, ctx=ast.Load()) if name in self._twins:
                yield self._change(node, self._twins[name].encode(), Mistake.VARIABLE)
            case ast.Compare() if b"__name__" not in self._text(node):
                for left, right in pairwise([node.left, *node.comparators]):
                    yield from self._operator(left, right)
            case ast.BoolOp(op=op, values=values):
                neutral = b"True" if isinstance(op, ast.And) else b"False"
                yield from (self._change(value, neutral, Mistake.CONDITION) for value in values)
            case ast.IfExp(body=body, orelse=orelse):
                yield from (self._change(node, self._atom(kept), Mistake.SPECIAL_CASE) for kept in (body, orelse))
            case ast.BinOp():
                yield from self._arithmetic(node)
            case ast.Call():
                yield from self._call(node)

    def _arithmetic(self, node: ast.BinOp) -> Iterator[Mutation]:
        match node:
            case ast.BinOp(op=ast.Div(), left=left, right=right):
                yield self._change(node, b"(%s // %s)" % (self._atom(left), self._atom(right)), Mistake.PRECISION)
            case ast.BinOp(op=ast.Mod(), left=left) if not isinstance(left, ast.Constant):
                yield self._change(node, self._atom(left), Mistake.MODULUS)
            case ast.BinOp(op=ast.FloorDiv(), left=left, right=right):
                yield self._change(node, b"int(%s / %s)" % (self._atom(left), self._atom(right)), Mistake.NARROW)
                yield self._change(node, b"(-(-%s // %s))" % (self._atom(left), self._atom(right)), Mistake.OFF_BY_ONE)
            case ast.BinOp(op=ast.Add() | ast.Sub(), left=left, right=right):
                yield from self._operator(left, right)
                if not isinstance(right, ast.Constant):
                    yield self._change(node, self._atom(left), Mistake.STEP)

    def _call(self, node: ast.Call) -> Iterator[Mutation]:
        name, args = _name(node.func), [each for each in node.args if not isinstance(each, ast.Starred)]
        if name in ("print", "write"):
            yield from (self._change(node, other, Mistake.PRECISION) for other in fewer_decimals(self._text(node)))
        if name == "range" and 0 < len(args) == len(node.args):
            stop = args[len(args) > 1]
            for step in (b" - 1", b" + 1"):
                yield self._change(stop, self._atom(stop) + step, Mistake.OFF_BY_ONE)
            yield from (self._change(node, b"%s[:%d]" % (self._text(node), few), Mistake.EARLY) for few in FEW)
            if len(args) == 1:
                yield self._change(stop, b"1, " + self._text(stop), Mistake.OFF_BY_ONE)
        elif name in NEEDLESS_CALLS and (len(args) > 1) == (name in ("min", "max")):
            yield from (self._change(node, self._atom(kept), Mistake.STEP) for kept in args)
        if name in NEAR_NAMES and (isinstance(node.func, ast.Attribute) or name in ("min", "max")):
            end = self._span(node.func)[1]
            yield Mutation(end - len(name), end, NEAR_NAMES[name].encode(), Mistake.OPERATION)

    def _operator(self, left: ast.expr, right: ast.expr) -> Iterator[Mutation]:
        for found in OPERATOR.finditer(self._source, self._span(left)[1], self._span(right)[0]):
            operator = (found[1] or b"").decode()
            for other in COMPARISONS.get(operator, ()):
                yield Mutation(*found.span(), other.encode(), Mistake.COMPARISON)
            if operator in OPERATIONS:
                yield Mutation(*found.span(), OPERATIONS[operator].encode(), Mistake.OPERATION)

    def _change(self, node: Placed, text: bytes, mistake: Mistake) -> Mutation:
        start, end = self._span(node)
        # As in `if(a)or b` and `1if a else 2`, a keyword may touch what is replaced.
        before, after = (b" " * self._source[at : at + 1].isalpha() for at in (start - 1, end))
        return Mutation(start, end, before + text + after, mistake)

    def _span(self, node: Placed) -> tuple[int, int]:
        assert node.end_lineno and node.end_col_offset is not None
        return self._starts[node.lineno - 1] + node.col_offset, self._starts[node.end_lineno - 1] + node.end_col_offset

    def _text(self, node: Placed) -> bytes:
        return self._source[slice(*self._span(node))]

    def _atom(self, node: ast.expr) -> bytes:
        return self._text(node) if isinstance(node, ATOMS) else b"(%s)" % self._text(node)


def _name(function: ast.expr) -> str:
    return function.attr if isinstance(function, ast.Attribute) else getattr(function, "id", "")
