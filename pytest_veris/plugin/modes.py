"""Choosing the suite for a run. Each is imported only when it is used."""

from .. import options
from ..packages.locate import enclosing_package
from ..suites.suite import Context, Suite


def make_suite(context: Context) -> Suite:
    settings = context.settings
    if settings.use == options.CLASS:
        from ..grading.suite import ClassSuite

        return ClassSuite(context)
    if settings.use == options.STRESS:
        from ..stress.suite import StressSuite

        return StressSuite(context)
    if settings.use == options.PACKAGE:
        from ..packages.suite import PackagesSuite

        return PackagesSuite(context)
    if settings.package or (settings.data and enclosing_package(settings.data)):
        from ..packages.solutions import PackageSolutionsSuite

        return PackageSolutionsSuite(context)
    from ..suites.solutions import SolutionsSuite

    return SolutionsSuite(context)
