"""`veris listen`: makes a folder of each problem that the Competitive Companion extension sends."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from pytest_veris.cli.parser import Parser
from pytest_veris.errors import SetupError
from pytest_veris.text import quoted

from .problem import CompanionProblem, save
from .server import Listener
from .template import find_template, start_source

# The extension posts every problem to all of these, so any one that no other tool has taken will do.
USUAL_PORTS = (27121, 10045, 10043, 10042, 6174, 4244, 1327)
EXAMPLES = """\
  veris listen                     then click the extension's plus on a problem or a contest
  veris listen contests --template=start.cpp"""


def main(argv: list[str]) -> int:
    summary = "Make a folder with the samples and limits of each problem that Competitive Companion sends."
    parser = Parser(prog="veris listen", description=summary, epilog=EXAMPLES)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="where they go (default: here)")
    parser.add_argument("--port", type=int, help="default: the first free one of the extension's usual ports")
    parser.add_argument("--template", type=Path, help="each source starts as this (default: a template.* at hand)")
    args = parser.read(argv)
    if args.folder.exists() and not args.folder.is_dir():
        raise SetupError(f"{args.folder} is not a folder.\nName the folder in which the problems' folders should go.")
    receive = partial(_receive, args.folder, find_template(args.template, args.folder))
    with _listener(USUAL_PORTS if args.port is None else [args.port], receive) as listener:
        print(f"Listening on 127.0.0.1:{listener.server_address[1]}. Ctrl-C stops.")
        print("Open a problem or a contest in the browser, and click Competitive Companion's plus.", flush=True)
        with suppress(KeyboardInterrupt):
            listener.serve_forever()
    return 0


def _listener(ports: Sequence[int], receive: Callable[[CompanionProblem], None]) -> Listener:
    for port in ports:
        try:
            return Listener(port, receive, _refuse)
        except (OSError, OverflowError) as error:
            reason = error
    cure = "Stop the tool that has it, or choose another with --port and add that in the extension's options."
    raise SetupError(f"Cannot listen on port {' or '.join(map(str, ports))}: {reason}.\n{cure}")


def _receive(target: Path, template: Path | None, problem: CompanionProblem) -> None:
    folder, written = save(problem, target)
    samples = f"{len(problem.tests)} sample{'s' * (len(problem.tests) != 1)}"
    lines = [f"{folder}: {problem.name}, {samples if written else 'already there'}", *problem.caveats]
    if template and (source := start_source(template, folder)):
        lines.append(f"Edit {source}")
    print("\n  ".join(map(quoted, lines)), flush=True)


def _refuse(reason: str) -> None:
    print(quoted(f"Refused a request: {reason}"), file=sys.stderr, flush=True)
