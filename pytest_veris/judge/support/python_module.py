# Python 2 runs this too, so it has no annotations.
# mypy: ignore-errors
# ruff: noqa: SIM905
"""What one Python module imports, and adds to `sys.path`, by the interpreter's own parser. None of it is run, but
for statements that only compute a path. It imports little, as every build waits for it."""

import _ast
import os

PATH_WORDS = frozenset(
    "path append insert extend addsitedir dirname abspath realpath normpath join split pardir curdir sep getcwd "
    "expanduser fspath Path PurePath resolve absolute parent parents joinpath with_name as_posix cwd home".split()
)
PATH_NODES = frozenset(
    "Name Attribute Call Constant Str Num List Tuple Subscript Index Slice BinOp Add Div UnaryOp USub Compare In NotIn "
    "JoinedStr FormattedValue Load Store Expr Assign AugAssign".split()
)
PATH_MODULES = ("os", "os.path", "pathlib")
# With these a program can load or open what no import names.
LOADERS = frozenset("importlib imp runpy pkgutil zipimport pkg_resources ctypes cffi pyximport inspect".split())
OPEN_ENDED = frozenset("__file__ __import__ __path__ __spec__ __loader__ exec execfile addsitedir".split())


class SearchPath:
    """Stands for `sys` and `site`."""

    def __init__(self):
        self.path = []
        self.addsitedir = lambda folder: self.path.append(folder)


class Module:
    def __init__(self, path, data):
        self.imports = []
        """Pairs of a level, as in `from .. import`, and the parts of a name."""
        self.folders = []
        """Pairs of a new entry of `sys.path`, and whether it comes from `__file__`."""
        self.placed = {"__file__"}
        """The variables that hold a path from `__file__`."""
        self.words = set()
        """All names that are used in code which was not evaluated."""
        self._system = SearchPath()
        self._names = {"__file__": path, "str": str, "__builtins__": {}}
        self._has_paths = b"path" in data
        pending = [compile(data, path, "exec", _ast.PyCF_ONLY_AST, True)]
        while pending:
            node = pending.pop()
            if not self._evaluates(node):
                self._note(node)
                pending += reversed(children(node))

    def _note(self, node):
        kind = type(node).__name__
        if kind in ("Import", "ImportFrom"):
            self._note_import(node)
        elif kind == "Name":
            self.words.add(node.id)
            if isinstance(node.ctx, _ast.Store):
                self._names.pop(node.id, None)
        elif kind == "Attribute":
            self.words.add("exec" if node.attr == "path" and self._is_system(node.value) else node.attr)
        elif kind == "Exec" or (kind == "Subscript" and is_own_name(node)):
            self.words.add("exec")
        elif kind == "Assign" and getattr(node.targets[0], "id", "") == "__all__":
            self.imports += [(1, [text]) for text in map(constant, walk(node.value)) if isinstance(text, str)]

    def _note_import(self, node):
        module, level = getattr(node, "module", None), getattr(node, "level", 0)
        for alias in node.names:
            parts = (module.split(".") if module else []) + alias.name.split(".")
            self.imports.append((level, parts))
            self.words.update(parts[1:])
            if level:
                continue
            if parts[0] in LOADERS or parts == ["sys", "path"]:
                self.words.add("exec")
            elif parts in (["sys"], ["site"]):
                self._names[alias.asname or alias.name] = self._system
            elif self._has_paths and (module or alias.name) in PATH_MODULES and (not module or parts[-1] in PATH_WORDS):
                self._run(node, alias)

    def _run(self, node, alias):
        module = getattr(node, "module", None)
        try:
            loaded = __import__(module or alias.name, {}, {}, ["*"] if module or alias.asname else [])
            value = getattr(loaded, alias.name) if module else loaded
        except (ImportError, AttributeError):
            return
        self._names[alias.asname or alias.name.partition(".")[0]] = value

    def _is_system(self, node):
        return self._names.get(getattr(node, "id", None)) is self._system

    def _evaluates(self, node):
        """Whether it only computes a path or changes `sys.path`, and that was done."""
        if not self._has_paths or type(node).__name__ not in ("Expr", "Assign", "AugAssign", "Compare"):
            return False
        if not all(map(self._is_harmless, walk(node))):
            return False
        names = [each for each in walk(node) if isinstance(each, _ast.Name)]
        is_placed = any(each.id in self.placed for each in names)
        if not isinstance(node, _ast.Compare):
            tree = compile("", "path", "exec", _ast.PyCF_ONLY_AST, True)
            tree.body, self._system.path = [node], []
            try:
                eval(compile(tree, "path", "exec"), self._names)
                self.folders += [(os.path.join(each), is_placed) for each in self._system.path]
            except Exception:
                return False
        self.placed.update(each.id for each in names if is_placed and isinstance(each.ctx, _ast.Store))
        return True

    def _is_harmless(self, node):
        if isinstance(node, _ast.Name):
            return node.id in self._names or isinstance(node.ctx, _ast.Store)
        if isinstance(node, _ast.Attribute):
            return node.attr in PATH_WORDS and (isinstance(node.ctx, _ast.Load) or self._is_system(node.value))
        return type(node).__name__ in PATH_NODES


def children(node):
    fields = (getattr(node, name, None) for name in node._fields)
    values = (each for field in fields for each in (field if isinstance(field, list) else [field]))
    return [each for each in values if isinstance(each, _ast.AST)]


def walk(node):
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += children(node)


def constant(node):
    return getattr(node, node._fields[0]) if type(node).__name__ in ("Constant", "Str", "Num") else None


def is_own_name(node):
    """Whether it is `argv[0]`."""
    is_argv = "argv" in (getattr(node.value, "attr", None), getattr(node.value, "id", None))
    return is_argv and not isinstance(node.slice, _ast.Slice) and 0 in map(constant, walk(node.slice))
