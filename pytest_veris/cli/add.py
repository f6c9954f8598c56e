"""`veris add`: a new case from what is pasted, or a case's present output as its answer."""

import sys
from contextlib import closing
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cleaning import cleaned
from pytest_veris.judge.check import NoChecker
from pytest_veris.judge.judging import Judge
from pytest_veris.judge.jury.generation import answering, make_answer
from pytest_veris.modes.adding import accept_output, add_case
from pytest_veris.problem.model import DEFAULT_TIME_LIMIT
from pytest_veris.text import visible

from .desk import Desk, is_source
from .pasting import END, pasting
from .words import BUILD_OPTIONS, split

SHOWN = 500


def main(argv: list[str]) -> int:
    bare, given = split(argv, (*BUILD_OPTIONS, "accept"), "veris add")
    source = bare.pop(0) if bare and is_source(bare[0]) else None
    accepted = dict(given).get("accept")
    bare += filter(None, [accepted])
    if len(bare) > 2 or (accepted is not None and len(bare) != 1):
        raise SetupError("Name one case. See `veris add --help`.")
    try:
        with closing(Desk(source, [pair for pair in given if pair[0] != "accept"])) as desk:
            print(visible(_add(desk, bare) if accepted is None else _accept(desk, bare[0])))
    except OSError as error:
        raise SetupError(f"{error.filename}: {error.strerror}.") from error
    return 0


def _add(desk: Desk, files: list[str]) -> str:
    problem, texts = desk.loaded.problem, [b"".join(cleaned(Path(name))) for name in files]
    texts = texts or _pasted()
    if not (given := texts[0]).strip():
        raise SetupError("The input is empty, so no case was added.")
    case = add_case(desk.context, problem, given, texts[1] if texts[1:] and texts[1].strip() else None)
    names = " and ".join(desk.context.label(path) for path in (case.input, case.answer) if path)
    return f"Added {names}." + f" `veris add --accept {case.name}` gives it an answer." * (not case.answer)


def _pasted() -> list[bytes]:
    """The input, and from a terminal the answer too."""
    with pasting() as read:
        if not sys.stdin.isatty():
            texts = [read()]
        else:
            print(f"Paste the input, then press {END}.", flush=True)
            if (texts := [read()])[0].strip():
                print(f"Paste the answer, then press {END}. For none, just press {END}.", flush=True)
                texts.append(read())
    return [text.replace(b"\r\n", b"\n") + b"\n" * (text[-1:] not in (b"", b"\n")) for text in texts]


def _accept(desk: Desk, wanted: str) -> str:
    problem, case, label = desk.loaded.problem, desk.case(wanted), desk.context.label
    if problem.interactor or problem.whole:
        raise SetupError("An output can be accepted only in plain data, of a problem that is not interactive.")
    seconds = problem.timing.override or problem.timing.given or DEFAULT_TIME_LIMIT
    judge = answering(Judge(desk.environment, problem, NoChecker()), seconds)
    with desk.environment.scratch.file() as path:
        make_answer(judge, desk.build(), case, path, "solution")
        output = path.read_bytes()
    target, aside = accept_output(desk.context, case, output)
    kept = f" The old one is in {label(aside)}." if aside else ""
    start = output[:SHOWN].decode(errors="replace").rstrip() + "..." * (len(output) > SHOWN)
    return f"{start}\nThat is now the answer in {label(target)}.{kept}"
