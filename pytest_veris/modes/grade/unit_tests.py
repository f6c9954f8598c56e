"""The instructor's unit tests, from the JUnit XML that pytest, JUnit and others write."""

from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from pytest_veris.files.scratch import remove
from pytest_veris.results.case import CaseResult, Verdict
from pytest_veris.skeleton.model import SkeletonTest

from .working_copy import WorkingCopy

MAX_BYTES = 16 << 20
LONGEST_MESSAGE = 2000


class NoReportError(Exception):
    """The run left nothing that could earn a point."""


def clear_reports(pattern: str, copy: WorkingCopy) -> None:
    """One that was submitted, or that an earlier test wrote, must not count."""
    for path in _reports(pattern, copy):
        remove(path)


def read_unit_tests(check: SkeletonTest, copy: WorkingCopy, status: int) -> list[tuple[CaseResult, Decimal]]:
    """Each unit test with its weight."""
    assert check.junit_xml
    elements = [each for path in _reports(check.junit_xml, copy) for each in _root(path).iter("testcase")]
    found = [(_names(each), _result(each, copy.folder)) for each in elements if each.get("name")]
    if not found:
        raise NoReportError(f"the run reported no unit test in {check.junit_xml}")
    if check.unit_tests:
        return [(_named(name, found), weight) for name, weight in check.unit_tests]
    if status and all(result.verdict is Verdict.AC for _, result in found):
        raise NoReportError("the run broke off, so its report lacks some unit tests")
    return [(result, Decimal(1)) for _, result in found]


def _reports(pattern: str, copy: WorkingCopy) -> list[Path]:
    return [path for path in sorted(copy.folder.glob(pattern)) if copy.holds(str(path.relative_to(copy.folder)))]


def _root(path: Path) -> ElementTree.Element:
    if path.stat().st_size > MAX_BYTES:
        raise NoReportError(f"{path.name} is larger than {MAX_BYTES >> 20} MiB")
    try:
        return ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise NoReportError(f"{path.name} is not XML: {error}") from None


def _names(element: ElementTree.Element) -> set[str]:
    """With and without its class, and with and without its parameters."""
    name, owner = element.get("name", ""), element.get("classname", "")
    spellings = {name, name.partition("[")[0].partition("(")[0]}
    return {prefix + each for prefix in ("", f"{owner}.", f"{owner.rpartition('.')[2]}.") for each in spellings}


def _result(element: ElementTree.Element, folder: Path) -> CaseResult:
    """A skipped test earns nothing, as the student's code can raise the skip."""
    name = element.get("name", "")
    for tag, verdict in (("error", Verdict.RE), ("failure", Verdict.WA), ("skipped", Verdict.WA)):
        if (fault := element.find(tag)) is not None:
            said = fault.get("message") or fault.text or tag
            if fault.text and not element.get("classname"):  # pytest could not import it, and says why at the end
                said = fault.text.strip().rpartition("\n")[2].removeprefix("E ")
            said = said.replace(str(folder), ".").strip()
            return CaseResult(
                name=name, verdict=verdict, message=("skipped: " * (tag == "skipped") + said)[:LONGEST_MESSAGE]
            )
    return CaseResult(name=name, verdict=Verdict.AC)


def _named(name: str, found: list[tuple[set[str], CaseResult]]) -> CaseResult:
    """Where a name fits several, all of them have to pass."""
    if not (results := [result for names, result in found if name in names]):
        return CaseResult(name=name, verdict=Verdict.RE, message="it did not run")
    worst = next((each for each in results if each.verdict is not Verdict.AC), results[0])
    return CaseResult(name=name, verdict=worst.verdict, message=worst.message)
