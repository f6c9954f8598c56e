"""Every option, as data. It is all that a pytest run which does not use the plugin imports."""

SOLUTION, PACKAGE, STRESS, CLASS = "judging a solution", "verifying packages", "stress testing", "grading a class"
HOLES = "looking for holes"
SEARCHING = (STRESS, HOLES)
ANY = (SOLUTION, PACKAGE, *SEARCHING, CLASS)
BUILDING = (SOLUTION, PACKAGE, *SEARCHING)
JUDGING = (SOLUTION, *SEARCHING)
PROTOCOLS = "kattis|testlib|cms|cms-fifo|sio2|codejam|atcoder"
STARTERS = ("skeleton", "submissions", "generator", "package", "solution", "command", "data")
"""Any of these makes the run one of ours."""
LAST_SETTINGS = "veris/settings"
"""Where pytest's cache has the options of the last run."""


class Option:
    def __init__(self, name: str, kind: str, uses: tuple[str, ...], help: str, repeats: bool = False) -> None:
        """`kind` is what `--help` calls the value, and decides how it is read. A flag has none."""
        self.name, self.kind, self.uses, self.help, self.repeats = name, kind, uses, help, repeats
        self.flag = "--veris-" + name.replace("_", "-")
        self.key = f"veris_{name}"


OPTIONS = (
    Option(
        "solution",
        "PATH",
        (*JUDGING, CLASS),
        "a source file, or the folder of one program or of a contest",
        repeats=True,
    ),
    Option("command", "CMD", (SOLUTION,), "a shell command to judge instead of a source file"),
    Option("data", "PATH", JUDGING, "a folder or a zip of cases (default: the solution's folder)"),
    Option("data_regex", "RE", (SOLUTION,), "run only the cases whose name matches this regex"),
    Option("input_pattern", "PATTERN", (SOLUTION,), "how inputs are named, such as q*.txt"),
    Option("answer_pattern", "PATTERN", (SOLUTION,), "how their answers are named, such as r*.txt"),
    Option("case", "NAME", (SOLUTION,), "run this case alone, by name or as @NUMBER", repeats=True),
    Option("order", "natural|smallest", (SOLUTION,), "the order in which cases run (default: natural)"),
    Option("language", "NAME", JUDGING, "the solution's language (default: by extension)"),
    Option("languages", "PATH", BUILDING, "a TOML table that adds or changes languages"),
    Option("flags", "FLAGS", JUDGING, "extra compiler flags"),
    Option("debug", "", JUDGING, "build with sanitizers and debug checks, and show the line at fault"),
    Option("time_limit", "SECONDS", BUILDING, "CPU time for each case (default: 5)"),
    Option("memory_limit", "MIB", ANY, "peak memory for each case (default: 2048)"),
    Option("output_limit", "MIB", ANY, "output for each case (default: 64, or twice the answer's size)"),
    Option("checker", "CHECKER", JUDGING, "token (default), diff, epsilon, none, or the path of a checker"),
    Option("ignore_case", "", JUDGING, "let the token or epsilon checker ignore upper and lower case"),
    Option("ignore_trailing_whitespace", "", JUDGING, "let the diff checker ignore spaces at the ends of lines"),
    Option("ignore_trailing_blank_lines", "", JUDGING, "let the diff checker ignore blank lines at the end"),
    Option("abs_epsilon", "X", JUDGING, "absolute tolerance of the epsilon checker (default: 1e-6)"),
    Option("rel_epsilon", "X", JUDGING, "relative tolerance of the epsilon checker (default: 1e-6)"),
    Option("interactor", "PATH", JUDGING, "the program that the solution talks to"),
    Option("interactor_args", "ARGS", (SOLUTION,), "extra arguments for the interactor"),
    Option("tool", "PROGRAM", (SOLUTION,), "a contest's testing tool, with any arguments"),
    Option("tool_accepts", "WORDS", (SOLUTION,), "what the tool prints only for a right solution; 0 for exit code 0"),
    Option("objective", "max|min", (SOLUTION,), "whether a higher or a lower score is better"),
    Option("seeds", "N", (SOLUTION,), "with an objective, how many inputs to generate (default: 100)"),
    Option("protocol", PROTOCOLS, JUDGING, "how a checker or interactor is called"),
    Option("passes", "N", JUDGING, "how often a multi-pass problem runs the solution on each case"),
    Option("grader", "PATH", JUDGING, "a file to build together with the solution", repeats=True),
    Option("input_file", "FILE", JUDGING, "the file that the solution reads, in place of standard input"),
    Option("output_file", "FILE", JUDGING, "the file that the solution writes, in place of standard output"),
    Option("raw_input", "", JUDGING, "give inputs byte for byte, with any CRLF and BOM left in"),
    Option("write_answers", "", (SOLUTION,), "make the missing answer files from this solution's output"),
    Option("jobs", "N", ANY, "how many cases run at once (default: one for each core)"),
    Option("json", "OUT", ANY, "write the JSON report"),
    Option("sandbox", "on|off", (*JUDGING, CLASS), "run code in a sandbox (default: on for a class, else off)"),
    Option("package", "PATH", BUILDING, "a problem package, a zip of one, or a folder of many"),
    Option("rejudge", "", ANY, "run everything again, and use no results of earlier runs"),
    Option("strict", "", (PACKAGE,), "treat a package's warnings as errors"),
    Option("all_cases", "", (PACKAGE,), "run each submission on every case, even after it has failed"),
    Option(
        "skip_language", "NAME", (PACKAGE, *SEARCHING), "leave out a package's programs in this language", repeats=True
    ),
    Option("flags_for", "GLOB:FLAGS", (PACKAGE,), "compiler flags for some of a package's submissions", repeats=True),
    Option("generator", "PATH", SEARCHING, "a program that takes a seed and prints an input"),
    Option("generator_args", "ARGS", SEARCHING, "extra arguments for the generator, after the seed"),
    Option("reference", "PATH", SEARCHING, "the trusted solution that gives the answers"),
    Option("validator", "PATH", SEARCHING, "a program that accepts valid inputs, with exit code 0 or 42"),
    Option("stress", "SECONDS", (STRESS,), "how long to search (default: 10)"),
    Option("shrink", "X", SEARCHING, "seconds to spend on shrinking a failing input (default: 20; 0 for none)"),
    Option("shrink_case", "NAME", (STRESS,), "shrink this failing case instead of searching for one"),
    Option("seed", "SEED", SEARCHING, "the first seed (default: 1)"),
    Option("mutate", "SECONDS", (HOLES,), "spend this long a problem looking for wrong programs that pass"),
    Option("close_holes", "", (HOLES,), "add the cases that --veris-mutate has found to the problem"),
    Option("skeleton", "PATH", (CLASS,), "grade a class by this skeleton file, or one from this folder"),
    Option("submissions", "PATH", (CLASS,), "a folder of submissions, or Canvas's zip of them"),
    Option("share", "PATH", (CLASS,), "a file or folder that students' code may read", repeats=True),
    Option("csv", "OUT", (CLASS,), "write the grades for Canvas's gradebook"),
    Option("gradescope", "OUT", (CLASS,), "write Gradescope's results.json"),
    Option("feedback", "DIR", (CLASS,), "write each student a page of their own into this folder"),
)
