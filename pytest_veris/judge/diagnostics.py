"""Naming what ended a program, and its usual cause."""

import re
import signal
from pathlib import Path

from .build import Program
from .run import Run

# Windows reports a crash as an exit code.
WINDOWS_CRASHES = {0xC0000005: "SIGSEGV", 0xC00000FD: "SIGSEGV", 0xC0000094: "SIGFPE", 0xC0000409: "SIGABRT"}
USUAL_CAUSES = {
    r"RecursionError|StackOverflow|overflowed its stack|stack-overflow|call stack size": "recursion that is too deep",
    r"IndexError|OutOfBounds|out_of_range|out.of.(bounds|range)|buffer-overflow|error 201": "an index out of range",
    r"ZeroDivision|by zero|DivideByZero|error 200|SIGFPE": "an integer division or remainder by zero",
    r"EOFError|NoSuchElementException|StopIteration": "reading past the end of the input",
    r"invalid literal|to unpack|InputMismatch|NumberFormat|ParseInt": "input that is not laid out as the code expects",
    r"KeyError": "a key that is not in the dictionary or set",
    r"NullPointer|NullReference|NoneType|nil pointer|of (undefined|null)": "a value that was never set",
    r"overflow": "a number too large for its type",
    r"length_error|bad_array_new_length|NegativeArraySize": "a negative or enormous size",
    r"Assertion": "an assertion that does not hold",
    r"SIGSEGV|SIGBUS|SEGV|error 216": "an index out of range, a bad pointer, or endless recursion",
    r"SIGABRT": "a failed assertion, an uncaught exception, or writing outside an array",
    r"SIGILL|SIGTRAP": "a function that returns no value, or instructions that this processor lacks",
    r"SIGKILL": "the machine running out of memory",
    r"^exit code": "returning something other than 0 from main",
}
NAMED_INPUT = re.compile(rb"""["']([\w-]+\.(?:in|inp|dat)|in(?:put)?\.txt)["']""", re.IGNORECASE)


def describe_exit(run: Run, program: Program) -> str:
    crash = program.language.crash_in(program.shorten(run.stderr).decode(errors="replace"))[:300]
    if name := WINDOWS_CRASHES.get(run.status) or signal_name(-run.status):
        return f"{name}: {crash}" if crash else name
    return crash or f"exit code {run.status}"


def describe_failure(run: Run, program: Program) -> str:
    """Of a jury's program, which gets no verdict."""
    return f"it passed its {run.stopped_by} limit" if run.stopped_by else describe_exit(run, program)


def explain_crash(run: Run, program: Program) -> str:
    stderr = program.shorten(run.stderr).decode(errors="replace")
    described = describe_exit(run, program)
    cause = next((cause for pattern, cause in USUAL_CAUSES.items() if re.search(pattern, described)), "")
    lines = [_line_at_fault(stderr, program), program.language.hint_for(stderr) or (cause and f"Usual cause: {cause}.")]
    if not lines[0] and run.status < 0 and program.language.debug_flags and not program.source.debug:
        lines.append("--veris-debug can show the line.")
    return "\n".join(filter(None, lines))


def advise_named_files(program: Program, folder: Path, input_file: str | None) -> str:
    """For a solution that printed nothing: the options that it needs, if it uses files instead."""
    written = min((path.name for path in folder.glob("*") if path.is_file() and path.name != input_file), default=None)
    opened = (
        NAMED_INPUT.search(Path(program.main).read_bytes()) if program.language.compile and not input_file else None
    )
    reading = f"--veris-input-file={opened[1].decode()} " if opened else ""
    if written:
        return f"It printed nothing, but wrote {written}. Pass {reading}--veris-output-file={written}."
    return f"If it reads {opened[1].decode()} and not standard input, pass {reading.strip()}." if opened else ""


def signal_name(number: int) -> str:
    return next((each.name for each in signal.Signals if each == number), f"signal {number}" if number > 0 else "")


def _line_at_fault(stderr: str, program: Program) -> str:
    files = {
        path.name: path for path in map(Path, (*program.build.files[:50], program.main)) if program.language.owns(path)
    }
    names = "|".join(map(re.escape, files))
    places = re.findall(
        rf'(?<![\w-])({names})(?::|", line |:line )(\d{{1,7}})|line (\d{{1,7}}) of (?:\S*/)?({names})', stderr
    )
    if not files or not places:
        return ""
    # Python lists the innermost call last; the others list it first.
    name, line, pascal_line, pascal_name = places[-1 if "most recent call last" in stderr else 0]
    name, number = name or pascal_name, int(line or pascal_line)
    source = files[name].read_bytes().splitlines()[number - 1 : number] if files[name].is_file() else []
    return f"{name}, line {number}: {source[0].strip()[:200].decode(errors='replace')}" if source else ""
