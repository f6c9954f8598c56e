"""The "compiler" for Python: it finds syntax errors. It runs on the solution's interpreter, Python 2 included."""

import sys

for path in sys.argv[1:]:
    try:
        with open(path, "rb") as source:
            compile(source.read(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        error.__traceback__ = None
        sys.excepthook(type(error), error, None)
        sys.exit(1)
