"""Every option, as data. It is all that a pytest run which does not use the plugin imports."""

SOLUTION, PACKAGE, STRESS, CLASS = "judging a solution", "verifying packages", "stress testing", "grading a class"
HOLES = "looking for holes"
SEARCHING = (STRESS, HOLES)
ANY = (SOLUTION, PACKAGE, *SEARCHING, CLASS)
BUILDING = (SOLUTION, PACKAGE, *SEARCHING)
JUDGING = (SOLUTION, *SEARCHING)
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
    Option("solution", "PATH", (*JUDGING, CLASS), "a source, or a program's or a contest's folder", repeats=True),
    Option("command", "CMD", (SOLUTION,), "a ready command to judge, in place of a source"),
    Option("data", "PATH", JUDGING, "a folder or a zip of cases (default: the solution's folder)"),
    Option("data_regex", "RE", (SOLUTION,), "only cases whose file name, or with a / whose whole name, matches"),
    Option("input_pattern", "PATTERN", (SOLUTION,), "how inputs are named, such as q*.txt"),
    Option("answer_pattern", "PATTERN", (SOLUTION,), "how their answers are named, such as r*.txt"),
    Option("case", "NAME", (SOLUTION,), "run this case alone, by name or as @NUMBER", repeats=True),
    Option("order", "natural|smallest", (SOLUTION,), "the order in which cases run (default: natural)"),
    Option("language", "NAME", JUDGING, "the solution's language (default: by extension)"),
    Option("languages", "PATH", BUILDING, "a TOML table that adds or changes languages"),
    Option("flags", "FLAGS", JUDGING, "further compiler flags"),
    Option("debug", "", JUDGING, "build with sanitizers and debug checks, and show the line at fault"),
    Option("time_limit", "SECONDS", BUILDING, "per case (default: 5)"),
    Option("memory_limit", "MIB", ANY, "peak resident memory per case (default: 2048)"),
    Option("output_limit", "MIB", ANY, "per case (default: 64, or twice the answer if that is more)"),
    Option("checker", "CHECKER", JUDGING, "token (default), diff, epsilon, none, or the path of a checker"),
    Option("ignore_case", "", JUDGING, "for the token and epsilon checkers"),
    Option("ignore_trailing_whitespace", "", JUDGING, "for the diff checker"),
    Option("ignore_trailing_blank_lines", "", JUDGING, "for the diff checker"),
    Option("abs_epsilon", "X", JUDGING, "absolute tolerance of the epsilon checker (default: 1e-6)"),
    Option("rel_epsilon", "X", JUDGING, "relative tolerance of the epsilon checker (default: 1e-6)"),
    Option("interactor", "PATH", JUDGING, "the program that the solution talks to"),
    Option("interactor_args", "ARGS", (SOLUTION,), "further arguments for the interactor, which then needs no input"),
    Option("tool", "PROGRAM", (SOLUTION,), "a contest's testing tool, with any arguments; it starts the solution"),
    Option("tool_accepts", "WORDS", (SOLUTION,), "what the tool prints only for a right solution; 0 for exit code 0"),
    Option("objective", "max|min", (SOLUTION,), "the checker's score is any number; compare it with the best so far"),
    Option("seeds", "N", (SOLUTION,), "how many inputs the generator makes for an objective (default: 100)"),
    Option("protocol", "kattis|testlib|cms|cms-fifo|sio2|codejam", JUDGING, "how a checker or interactor is called"),
    Option("passes", "N", JUDGING, "runs per case of a multi-pass problem"),
    Option("grader", "PATH", JUDGING, "a file to build together with the solution", repeats=True),
    Option("input_file", "FILE", JUDGING, "the file that the solution reads, in place of standard input"),
    Option("output_file", "FILE", JUDGING, "the file that the solution writes, in place of standard output"),
    Option("raw_input", "", JUDGING, "feed inputs byte for byte, even if they were saved on Windows"),
    Option("write_answers", "", (SOLUTION,), "make the missing answer files from this solution's output"),
    Option("jobs", "N", ANY, "cases run at once (default: the physical cores)"),
    Option("json", "OUT", ANY, "write the JSON report"),
    Option("sandbox", "on|off", (*JUDGING, CLASS), "run code in a sandbox (default: on for a class, else off)"),
    Option("package", "PATH", BUILDING, "a problem package, a zip of one, or a folder of many"),
    Option("rejudge", "", ANY, "ignore remembered results"),
    Option("strict", "", (PACKAGE,), "fail on a package's warnings too"),
    Option("all_cases", "", (PACKAGE,), "run each submission on every case, to see all that catch it"),
    Option(
        "skip_language", "NAME", (PACKAGE, *SEARCHING), "leave out a package's programs in this language", repeats=True
    ),
    Option("flags_for", "GLOB:FLAGS", (PACKAGE,), "compiler flags for some of a package's submissions", repeats=True),
    Option("generator", "PATH", SEARCHING, "stress test on this program's outputs; it is given a seed"),
    Option("generator_args", "ARGS", SEARCHING, "further arguments for the generator"),
    Option("reference", "PATH", SEARCHING, "the trusted solution that gives the answers"),
    Option("validator", "PATH", SEARCHING, "a program that accepts valid inputs, with exit code 0 or 42"),
    Option("stress", "SECONDS", (STRESS,), "how long to search (default: 10)"),
    Option("shrink", "X", SEARCHING, "seconds to spend on shrinking a failing input (default: 20; 0 for none)"),
    Option("shrink_case", "NAME", (STRESS,), "shrink this failing case, in place of a search"),
    Option("seed", "SEED", SEARCHING, "the first seed (default: 1)"),
    Option("mutate", "SECONDS", (HOLES,), "look for wrong programs that pass the tests, for so long a problem"),
    Option("close_holes", "", (HOLES,), "add the cases that --veris-mutate has found to the problem"),
    Option("skeleton", "PATH", (CLASS,), "grade a class by this skeleton file, or one from this folder"),
    Option("submissions", "PATH", (CLASS,), "a folder of submissions, or Canvas's zip of them"),
    Option("share", "PATH", (CLASS,), "a file or folder that students' code may read", repeats=True),
    Option("csv", "OUT", (CLASS,), "write the grades for Canvas's gradebook"),
    Option("gradescope", "OUT", (CLASS,), "write Gradescope's results.json"),
    Option("feedback", "DIR", (CLASS,), "write each student a page of their own into this folder"),
)
