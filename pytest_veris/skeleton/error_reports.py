"""What a runtime, a compiler or a shell prints about a program. It shares a pipe with the program's own output."""

import re

_FILE = r"[^\s:][^\n:]{0,250}\.\w{1,5}"
_INDENTED = r"(?:\n[ \t].*)*+"
# A report can follow a prompt on its line, so those with a fixed opening are not anchored.
# A handler, a logger or a thread prints these, and the program still exits with 0.
_TRACES = (
    r"(?:Exception (?:in thread|ignored) .{0,300}+\n)?"
    rf"Traceback \(most recent call last\):{_INDENTED}(?:\n.*)?",
    r'Exception in thread "(?:.{0,999}+\n){1,20}?\tat .*(?:\n(?:\t|Caused by: ).*)*+',
    r"(?:javax?\.[\w.]{1,80}?)?(?:Exception|Error)(?:: .{0,999}+)?\n\tat .*(?:\n(?:\t|Caused by: ).*)*+",
)
_CRASHES = (
    *_TRACES,
    # Python
    rf'  File "[^\n"]{{1,250}}", line [0-9]+{_INDENTED}\n\w*Error\b.*',
    r"^(?:During handling of the above exception|The above exception was the direct cause).*",
    r"^(?:Sorry: )?(?:Syntax|Indentation|Tab)Error: .*",
    # Java
    r"^Error: (?:Could not find or load main class|Main method|Unable to access jarfile).*"
    r"(?:\n(?:[ \t]|Caused by|or a).*)*+",
    # C and C++
    rf"terminate called .*{_INDENTED}",
    rf"[\w.+-]{{1,80}}: {_FILE}:[0-9]+: .{{0,300}}Assertion .*",
    r"\*\*\* .{1,80} \*\*\*: terminated|(?:free|malloc|realloc|munmap_chunk)\(\): .*",
    r"==[0-9]{1,9}==ERROR: (?s:.*)",
    # Node.js, Rust and Go
    r"^(?:\S{1,250}:[0-9]+\n.*\n *\^+\n\n)?\w*Error\b.*(?:\n.*){0,5}?(?:\n {4}at .*)++"
    r"(?s:.{0,999}?\nNode\.js v\S+)?",
    rf"thread '.{{1,80}}? panicked at .*(?:\n.*)?(?:\nstack backtrace:{_INDENTED})?(?:\nnote: .*)?",
    r"panic: (?:.{0,300}+\n){1,4}?goroutine [0-9](?s:.*)",
    # Compilers that give up, shells, make, and any tool that misses a file
    r"^(?:[0-9]+ (?:errors?|warnings?)(?: generated\.)?|error: compilation failed|compilation terminated\.)$",
    r"^(?:collect2|\S{0,80}/ld|make(?:\[[0-9]+\])?): .*|^\S{1,250}: undefined reference to .*",
    r"^[^\s:]{1,250}: (?:-c: )?(?:line )?[0-9]+: .*(?:not found|[Ss]yntax error|cannot |can't |denied).*"
    r"(?:\n.*: `.*')?",
    r"(?:^\S{1,250}: line [0-9]+: +[0-9]+ )?(?:Segmentation fault|Floating point exception|Bus error|^Aborted$).*",
    r"^\S{0,250}python[0-9.]*: (?:can't open file|No module named) .*",
)
# These quote the source even when all goes well.
_DIAGNOSTICS = (
    rf"^{_FILE}:[0-9]+:[0-9]+: (?:fatal error|error|warning|note): .*(?:\n[ 0-9+]+\|.*)*+(?:\n.*\n[ \t~]*\^[~ ]*$)?",
    r"^[^\n:]{1,250}\.java:[0-9]+: (?:error|warning): .*(?:\n.*\n\s*\^(?:\n  \w+: .*)*+)?",
    rf"^{_FILE}: In (?:\w+ )?function .*",
    r"\S{1,250}\.py:[0-9]+: \w*Warning: .*(?:\n  .*)?",
)
TRACE = re.compile("|".join(_TRACES))
CRASH = re.compile("|".join(_CRASHES), re.MULTILINE)
DIAGNOSTIC = re.compile("|".join(_DIAGNOSTICS), re.MULTILINE)
ENDS = 1 << 17
"""A compiler speaks at the start of an output and a crash at its end, so the middle of a flood is not searched."""
PLACE = re.compile(r"\.\w{1,5}:[0-9]")


def own_output(output: str, tools: list[str], may_have_crashed: bool) -> str:
    """The output without the reports. `tools` are the installed programs that the command calls."""
    if len(output) > 2 * ENDS:
        start, end = (own_output(part, tools, may_have_crashed) for part in (output[:ENDS], output[-ENDS:]))
        return start + output[ENDS:-ENDS] + end
    output = DIAGNOSTIC.sub("", output) if PLACE.search(output) else output
    if may_have_crashed:
        return missed_files(tools).sub("", CRASH.sub("", output))
    return TRACE.sub("", output) if "Traceback" in output or "\tat " in output else output


def missed_files(tools: list[str]) -> re.Pattern[str]:
    """The lines in which one of these tools, or a compiler's back end, says that a file is not there."""
    names = "|".join(map(re.escape, [*tools, "cc1", "cc1plus"]))
    return re.compile(
        rf"^(?:\S{{0,250}}/)?(?:{names}): .*(?:No such file|not found|can(?:not|'t) open).*", re.MULTILINE
    )
