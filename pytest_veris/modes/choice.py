"""Choosing the mode for a run. Each is imported only when it is used."""

from pytest_veris import options

from .mode import Context, Mode


def make_mode(context: Context) -> Mode:
    use = context.settings.use
    if use == options.CLASS:
        from .grade.mode import GradeMode

        return GradeMode(context)
    if use == options.STRESS:
        from .stress.mode import StressMode

        return StressMode(context)
    if use == options.HOLES:
        from .mutate.mode import MutateMode

        return MutateMode(context)
    if use == options.PACKAGE:
        from .verify.mode import VerifyMode

        return VerifyMode(context)
    if any(path.is_dir() for path in context.settings.solution):
        from .contest import ContestMode

        return ContestMode(context)
    from .judging import JudgeMode

    return JudgeMode(context)
