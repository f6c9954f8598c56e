# Python 2 runs this too, so it has no annotations.
# mypy: ignore-errors
# ruff: noqa: UP031
"""The "compiler" for Python: it finds syntax errors. It runs on the solution's interpreter, Python 2 included."""

import sys


def check(path):
    with open(path, "rb") as source:
        data = source.read()
    try:
        compile(data, path, "exec", dont_inherit=True)
        # Unlike the interpreter, compile() lets any bytes pass in a comment.
        if not any(b"coding:" in line or b"coding=" in line for line in data.split(b"\n", 2)[:2]):
            data.decode("utf-8" if sys.version_info[0] > 2 else "ascii")
    except UnicodeDecodeError as error:
        where = path, data.count(b"\n", 0, error.start) + 1, error.encoding.upper()
        cure = "Save it as UTF-8, or name its encoding in the first line, as in: # coding: gbk"
        sys.exit("%s, line %d: the file is not in the encoding %s.\n" % where + cure)
    except (SyntaxError, ValueError) as error:
        error.__traceback__ = None
        sys.excepthook(type(error), error, None)
        sys.exit(1)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        check(name)
