"""The languages that --veris-skip-language leaves out of a package."""

from pytest_veris.judge.jury.sources import canonical

from .mode import Context


def skipped_languages(context: Context) -> set[str]:
    languages = context.environment.languages
    return {canonical(name, languages) or languages.named(name).name for name in context.settings.skip_language}
