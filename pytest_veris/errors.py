"""The ways in which judging can fail through no fault of a solution."""


class SetupError(Exception):
    """The user asked for something that cannot be done. The message names the cause and the cure."""


class JudgeError(Exception):
    """The machine, the data or a checker failed during a run. It becomes the verdict IE."""


class StartError(JudgeError):
    """A program could not be started."""


def unreadable(error: OSError) -> SetupError:
    return SetupError(f"Cannot read {error.filename}: {error.strerror}.")


def too_new(path: object) -> SetupError:
    return SetupError(f"{path} was written by a newer pytest-veris. Upgrade to read it.")
