"""Keeping what a search has proved, outside the problem's folder, for the user and for --veris-close-holes."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import digest
from pytest_veris.files.directories import state_home
from pytest_veris.files.saving import save
from pytest_veris.problem.cases import Case
from pytest_veris.results.case import CaseResult
from pytest_veris.results.holes import Disagreement, Hole, MissingCase

from .jury import Probe
from .originals import Mutant
from .proof import Dissent, Exhibit

INDEX = "cases.json"


class Kept(msgspec.Struct, frozen=True):
    stem: str
    beside: str


class Shelf:
    """Files are named by their content, so the paths in an earlier report stay true."""

    def __init__(self, problem: Path) -> None:
        self._folder = state_home() / "holes" / f"{problem.stem}-{digest(problem.resolve())[:6]}"

    def probes(self, cases: list[Case]) -> list[Probe]:
        """The last search's cases, as far as the cases that they go beside are still there."""
        index, by_name = self._folder / INDEX, {case.name: case for case in cases}
        try:
            kept = msgspec.json.decode(index.read_bytes(), type=list[Kept]) if index.exists() else []
            return [
                Probe(self._read(each.stem, ".in"), by_name[each.beside], self._read(each.stem, ".ans"))
                for each in kept
                if each.beside in by_name
            ]
        except (msgspec.DecodeError, FileNotFoundError) as error:
            raise SetupError(f"{self._folder} is damaged: {error}. Delete it.") from None

    def keep(self, exhibits: list[Exhibit]) -> list[MissingCase]:
        return list(map(self._case, exhibits))

    def keep_for_closing(self, probes: list[Probe]) -> list[str]:
        paths = [self._save(probe)[0] for probe in probes]
        if paths or self._folder.exists():
            kept = [Kept(Path(path).stem, probe.like.name) for path, probe in zip(paths, probes, strict=True)]
            self._write(INDEX, msgspec.json.encode(kept))
        return paths

    def keep_dissent(self, dissent: Dissent) -> Disagreement:
        path = self._write(f"{_stem(dissent.probe.text)}.in", dissent.probe.text)
        names, result = [each.name for each in dissent.results], next(iter(dissent.results.values()))
        return Disagreement(input=path, answerer=dissent.answerer.name, solutions=names, result=_at(result, path, ""))

    def _case(self, exhibit: Exhibit) -> MissingCase:
        probe, paths = exhibit.probe, self._save(exhibit.probe)
        holes = [self._hole(mutant, _at(result, *paths)) for mutant, result in exhibit.wrong.items()]
        holes.sort(key=lambda hole: (hole.solution, hole.line))
        return MissingCase(input=paths[0], answer=paths[1], beside=probe.like.name, holes=holes)

    def _save(self, probe: Probe) -> tuple[str, str]:
        stem = _stem(probe.text, probe.answer)
        return self._write(f"{stem}.in", probe.text), self._write(f"{stem}.ans", probe.answer)

    def _hole(self, mutant: Mutant, result: CaseResult) -> Hole:
        original, change = mutant.original, mutant.change
        line, before, after = change.lines(original.source)
        text = change.applied(original.source)
        path = self._write(f"{_stem(text)}/{original.file.name}", text)
        return Hole(
            solution=original.name,
            line=line,
            before=before,
            after=after,
            mistake=str(change.mistake),
            mutant=path,
            result=result,
        )

    def _read(self, stem: str, suffix: str) -> bytes:
        return (self._folder / f"{stem}{suffix}").read_bytes()

    def _write(self, name: str, content: bytes) -> str:
        save(path := self._folder / name, content)
        return str(path)


def _stem(*contents: bytes) -> str:
    return digest(contents)[:8]


def _at(result: CaseResult, given: str, answer: str) -> CaseResult:
    evidence = replace(result.evidence, input_path=given, answer_path=answer)
    return replace(result, name=Path(given).stem, evidence=evidence)
