"""Choosing the suite for a run. Each is imported only when it is used."""

from pathlib import Path

from msgspec.structs import replace

from .. import options
from ..judge.errors import SetupError
from ..packages.locate import enclosing_package
from ..suites.suite import Context, Suite


def make_suite(context: Context) -> Suite:
    settings = context.settings
    if settings.use == options.CLASS:
        from ..grading.suite import ClassSuite

        return ClassSuite(context)
    if settings.use == options.STRESS:
        from ..stress.suite import StressSuite

        if settings.solution and enclosing_package(settings.data or settings.solution[0].parent):
            raise SetupError(
                "A stress test would add cases to this problem package, and not use its checker or limits.\n"
                "Name another folder with --veris-data, and give the checker and the limits as options."
            )
        return StressSuite(context)
    if settings.use == options.PACKAGE:
        from ..packages.suite import PackagesSuite

        return PackagesSuite(context)
    if settings.solution and not (settings.data or settings.package):
        settings = replace(settings, package=_own_package(settings.solution[0]))
        context = replace(context, settings=settings)
    if settings.package or (settings.data and enclosing_package(settings.data)):
        from ..packages.solutions import PackageSolutionsSuite

        return PackageSolutionsSuite(context)
    from ..suites.solutions import SolutionsSuite

    return SolutionsSuite(context)


def _own_package(solution: Path) -> Path | None:
    """The package in whose top folder the solution lies, or among whose submissions."""
    owners = (folder.parent for folder in solution.parents if folder.name in ("submissions", "solutions"))
    return next((folder for folder in (solution.parent, *owners) if enclosing_package(folder) == folder), None)
