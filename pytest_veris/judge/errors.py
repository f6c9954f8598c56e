"""The two ways in which judging can fail through no fault of a solution."""


class SetupError(Exception):
    """The user asked for something that cannot be done. The message names the cause and the cure."""


class JudgeError(Exception):
    """The machine, the data or a checker failed during a run. It becomes the verdict IE."""
