"""From a lead to a finding. Nothing that the search saw is taken on trust: all is run again, with no shortcut."""

from collections.abc import Callable, Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from pytest_veris.judge.build import Program
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.shrink.shrinker import shrink

from .inputs import Inputs
from .jury import WRONG, Jury, Probe
from .originals import Mutant, Original

REPEATS = 5
"""A program that reads stray memory or the clock may fail only sometimes."""
BEFORE_BUILDING, PROOF_SLACK, PATIENCE = 1.0, 0.3, 0.5
MOST_COMBINED = 14


class Exhibit(Struct, eq=False):
    """A valid input on which the accepted solutions agree, and the mutants that are proved wrong by it."""

    probe: Probe
    answers: list[bytes]
    """What each of those solutions prints."""
    wrong: dict[Mutant, CaseResult] = {}
    found: "Exhibit | None" = None
    """The input before it was shrunk. It is harder to read, and a stronger test."""


class Dissent(Struct):
    probe: Probe
    answerer: Original
    results: dict[Original, CaseResult]


class Proofs:
    def __init__(self, jury: Jury, inputs: Inputs, originals: list[Original], shrinking: float) -> None:
        self._jury, self._inputs, self._originals, self._shrinking = jury, inputs, originals, shrinking
        self.exhibits: list[Exhibit] = []
        self.dissents: list[Dissent] = []
        self.doubt: Callable[[Original, Probe], None] = self.examine
        self._agreements: dict[tuple[bytes, str, int], Exhibit | None] = {}

    def prove(self, mutant: Mutant, probe: Probe) -> Exhibit | None:
        """The new exhibit, if this makes one. An earlier one is preferred."""
        original = mutant.original
        if not (self._agreed(probe) and original.passes(mutant, BEFORE_BUILDING) and original.build_alone(mutant)):
            return None
        earlier = next((each for each in self.exhibits[:] if self.fails(mutant, each.probe)), None)
        if not (earlier or self.fails(mutant, probe)) or not original.passes(mutant, slack=PROOF_SLACK):
            return None
        if earlier and self._convicts(earlier, mutant):
            return None
        found, small = self._agreed(probe), self._shrunk(probe, self._trusted()[0], mutant.program)
        for exhibit in [self._agreed(small), found] if small.text != probe.text else [found]:
            if exhibit and self._convicts(exhibit, mutant):
                others = {each for other in self.exhibits for each in [*other.wrong]}
                self.exhibits += [] if exhibit in self.exhibits else [exhibit]
                exhibit.found = exhibit.found if exhibit is found else found
                for each in [mutant, *others]:
                    self._convicts(exhibit, each)
                return exhibit
        return None

    def fails(self, mutant: Mutant, probe: Probe) -> bool:
        return self._jury.tried(mutant.program, probe, self._patience(mutant.original, probe)).verdict in WRONG

    def examine(self, doubted: Original, probe: Probe) -> None:
        """Record a disagreement, if there is one."""
        if any(doubted in dissent.results for dissent in self.dissents):
            return
        for answerer in (each for each in self._trusted() if each is not doubted):
            if answered := self._jury.answered(probe, answerer.program)[0]:
                if self._steadily_wrong(doubted.program, answerer.program, answered) and doubted.is_accepted():
                    self._record(doubted, answerer, answered)
                return

    def fewest(self, as_found: bool = False) -> list[Exhibit]:
        """Those that together close every hole, each with the holes that no earlier one has.

        With `as_found`, inputs from before shrinking may be among them, and are preferred.
        """
        found = dict.fromkeys(each.found for each in self.exhibits if each.found and as_found)
        exhibits = [*filter(None, found), *sorted(self.exhibits, key=lambda x: (-len(x.wrong), len(x.probe.text)))]
        holes = {mutant for each in exhibits for mutant in each.wrong}
        if len(exhibits) <= MOST_COMBINED:
            choices = (some for size in range(len(exhibits) + 1) for some in combinations(exhibits, size))
            exhibits = list(next(some for some in choices if holes == {x for each in some for x in each.wrong}))
        chosen = []
        while holes:
            best = max(exhibits, key=lambda each: len(holes & each.wrong.keys()))
            chosen.append(replace(best, wrong={each: result for each, result in best.wrong.items() if each in holes}))
            holes -= best.wrong.keys()
        return chosen

    def _trusted(self) -> list[Original]:
        return [each for each in self._originals if not each.failure]

    def _patience(self, original: Original, probe: Probe) -> float:
        return PATIENCE + 2 * original.start_up + len(probe.text) / 1e6

    def _agreed(self, probe: Probe) -> Exhibit | None:
        key = probe.text, probe.like.name, len(self._trusted())
        if key not in self._agreements:
            self._agreements[key] = self._ask_all(probe)
        return self._agreements[key]

    def _ask_all(self, probe: Probe) -> Exhibit | None:
        jury, trusted = self._jury, self._trusted()
        answered = jury.answered(probe, trusted[0].program)[0]
        if not answered or not jury.is_valid(answered):
            return None
        answers = [answered.answer]
        for original in trusted:
            with jury.as_case(answered) as case, jury.environment.scratch.file() as output:
                verdict = jury.run(original.program, case, output=output).verdict
                if verdict is Verdict.AC:
                    answers.append(output.read_bytes())
            if verdict in WRONG:
                self.doubt(original, answered)
                return None
            if verdict is not Verdict.AC and original.is_accepted():
                return None
        return Exhibit(answered, list(dict.fromkeys(answers)))

    def _convicts(self, exhibit: Exhibit, mutant: Mutant) -> bool:
        """A real number may be near enough to one accepted output and not to another, so each has to reject it."""
        probe = exhibit.probe
        if mutant not in exhibit.wrong:
            if not all(self.fails(mutant, replace(probe, answer=answer)) for answer in exhibit.answers):
                return False
            if not (result := self._steadily_wrong(mutant.program, mutant.original.program, probe)):
                return False
            exhibit.wrong[mutant], mutant.state = result, "proved"
        if exhibit.found:
            self._convicts(exhibit.found, mutant)
        return True

    def _steadily_wrong(self, wrong: Program, right: Program, probe: Probe) -> CaseResult | None:
        for _ in range(REPEATS):
            result = self._jury.tried(wrong, probe)
            if result.verdict not in WRONG or self._jury.tried(right, probe).verdict is not Verdict.AC:
                return None
        return result

    def _record(self, doubted: Original, answerer: Original, probe: Probe) -> None:
        jury = self._jury
        for candidate in (self._shrunk(probe, answerer, doubted.program), probe):
            result = jury.is_valid(candidate) and self._steadily_wrong(doubted.program, answerer.program, candidate)
            if result and answerer.is_accepted():
                self.dissents.append(dissent := Dissent(candidate, answerer, {doubted: result}))
                for other in (each for each in self._trusted() if each not in (doubted, answerer)):
                    if again := self._steadily_wrong(other.program, answerer.program, candidate):
                        dissent.results |= {other: again} if other.is_accepted() else {}
                return

    def _shrunk(self, probe: Probe, answerer: Original, wrong: Program) -> Probe:
        jury, failing = self._jury, {probe.text: probe}
        patience = self._patience(answerer, probe) + 2 * jury.tried(wrong, probe).elapsed

        def still_fails(text: bytes) -> bool:
            answered = jury.answered(replace(probe, text=text), answerer.program, patience)[0]
            if answered and jury.tried(wrong, answered, patience).verdict in WRONG and jury.is_valid(answered):
                failing[text] = answered
            return text in failing

        def trial(texts: Sequence[bytes]) -> list[bool]:
            return list(map(still_fails, texts))

        if not (seconds := min(self._shrinking, jury.time_left / 4)):
            return probe
        with jury.environment.runner.forking():
            return failing[shrink(probe.text, self._inputs.samples, trial, validated=True, seconds=seconds).text]
