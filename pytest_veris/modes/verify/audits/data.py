"""The data by itself: is there any, are cases equal, and do files hold stray bytes?"""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from pytest_veris.files import cleaning
from pytest_veris.judge.jury.loaded import LoadedProblem
from pytest_veris.judge.result_cache import ResultCache
from pytest_veris.problem.cases import Case
from pytest_veris.problem.model import Problem, Submission
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.text import plural, some

from .sweep import Audit, Pending, Sweep

NAMES_SHOWN = 3
TEXT = b"\t\n\r" + bytes(range(32, 127)) + bytes(range(128, 256))


def data(loaded: LoadedProblem) -> Pending:
    problem, cases, environment = loaded.problem, loaded.cases(), loaded.environment
    cache = ResultCache(environment, problem.root, "stray bytes", problem.cleans_inputs, problem.cleans_answers)
    sweep = Sweep(environment, cache)
    for case in cases:
        sweep.queue(case, partial(_scan, problem))

    def finish() -> Audit:
        audit, strays = Audit([*loaded.generated().errors], [*loaded.generated().warnings]), defaultdict(list)
        if all(case.is_sample for case in cases):
            audit.errors.append("there is no secret case, so the samples alone would decide")
        # The samples of a dialogue are often transcripts, which are no cases.
        if not any(case.is_sample for case in cases) and not problem.interactor and problem.passes == 1:
            audit.warnings.append("there is no sample")
        if equal := [" = ".join(names) for names in _equal(loaded)]:
            audit.warnings.append("\n".join([f"{plural(len(equal), 'input')} in more than one case", *equal]))
        for result in sweep.results():
            for kind in result.message.splitlines():
                strays[kind].append(result.name)
        audit.warnings += [f"{kind}: {some(names, NAMES_SHOWN)}" for kind, names in strays.items()]
        return audit

    return finish


def only_samples_catch(problem: Problem, submission: Submission, results: Mapping[str, CaseResult]) -> str | None:
    """Contestants have the samples, so they would mend just that. A rule for some cases says that it is meant."""
    failed = [name for name, result in results.items() if result.verdict is not Verdict.AC]
    if not failed or submission.kind in ("accepted", "main") or any(rule.cases for rule in submission.expectations):
        return None
    secret = [case.name for case in problem.cases if not case.is_sample]
    if secret and all(name in results and results[name].verdict is Verdict.AC for name in secret):
        return f"passes every secret case, and is caught only by {some(failed, NAMES_SHOWN)}"
    return None


def _equal(loaded: LoadedProblem) -> Iterator[list[str]]:
    """A link, a sample among the secret cases, and a case in several subtasks are all on purpose."""
    problem, content = loaded.problem, loaded.environment.content
    groups = {child.name: group.name for group in problem.data.groups() for child in group.children}
    alike: dict[object, list[Case]] = defaultdict(list)
    for case in loaded.cases():
        # An interactor may keep its secret in the answer.
        files = [path and content(path) for path in (case.input, case.files, problem.interactor and case.answer)]
        alike[case.is_sample, problem.scoring and groups[case.name], case.args, case.checker_args, *files].append(case)
    for cases in alike.values():
        if len(cases) > 1 and len(apart := {_origin(case): case.name for case in reversed(cases)}) > 1:
            yield sorted(apart.values())


def _origin(case: Case) -> object:
    """Equal recipes share one file, link or no link. A case that a group includes keeps its name."""
    return case.input.resolve(), case.recipe and case.name.rpartition("/")[2]


def _scan(problem: Problem, case: Case) -> CaseResult:
    """Its message has a line for each kind of stray."""
    kinds = []
    for noun, path, cleans in (
        ("input", case.input, problem.cleans_inputs),
        ("answer", case.answer, problem.cleans_answers),
    ):
        chunks = iter(()) if not path else cleaning.cleaned(path) if cleans else cleaning.read_chunks(path)
        kinds += [f"an {noun} has {kind}" for kind in dict.fromkeys(_strays(chunks))]
    return CaseResult(name=case.name, verdict=Verdict.WA if kinds else Verdict.AC, message="\n".join(kinds))


def _strays(chunks: Iterator[bytes]) -> Iterator[str]:
    decoder, last = codecs.getincrementaldecoder("utf-8")("replace"), b""
    for chunk in filter(None, chunks):
        if not last and chunk.startswith(codecs.BOM_UTF8):
            yield "a byte-order mark"
        if b"\r" in chunk:
            yield "carriage returns"
        if chunk.translate(None, TEXT):
            yield "control characters"
        if "\N{REPLACEMENT CHARACTER}" in decoder.decode(chunk):
            yield "bytes that are not UTF-8"
        last = chunk
    if last and not last.endswith(b"\n"):
        yield "no final newline"
