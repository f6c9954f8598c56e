"""The keys of each YAML file. Those typed `Any` are legal but do not affect judging."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from pytest_veris.problem.cases import Words

Positive = Annotated[float, Meta(gt=0, le=1e9)]
Factor = Annotated[float, Meta(ge=1, le=1e9)]
VerdictNames = tuple[Literal["AC", "WA", "TLE", "RTE"], ...]
ArgumentsByName = str | Words | dict[str, str | Words]
License = Literal["unknown", "public domain", "cc0", "cc by", "cc by-sa", "educational", "permission"]


class KattisLimits(Struct, frozen=True):
    memory: Positive = 2048
    output: Positive = 8
    code: Positive = 128
    compilation_time: Any = None
    compilation_memory: Any = None
    validation_time: Any = None
    validation_memory: Any = None
    validation_output: Any = None
    generator_time: Any = None
    visualizer_time: Any = None


class LegacyLimits(KattisLimits, frozen=True):
    time_multiplier: Factor = 5
    time_safety_margin: Factor = 2
    time_limit: Positive | None = None
    validation_passes: Annotated[int, Meta(ge=2)] = 2
    """DOMjudge and BAPCtools added these two, and `multi-pass`, before the format had them."""


class Multipliers(Struct, frozen=True):
    ac_to_time_limit: Factor = 2
    time_limit_to_tle: Factor = 1.5


class ModernLimits(KattisLimits, frozen=True):
    time_limit: Positive | None = None
    time_resolution: Positive = 1
    time_multipliers: Multipliers = Multipliers()
    validation_passes: Annotated[int, Meta(ge=2)] = 2


class Metadata(Struct, frozen=True):
    problem_format_version: str = "legacy"
    name: Any = None
    uuid: Any = None
    source: Any = None
    license: str = "unknown"
    rights_owner: Any = None
    keywords: Any = None


class Grading(Struct, frozen=True):
    objective: Literal["min", "max"] = "max"
    show_test_data_groups: Any = None


class LegacyMetadata(Metadata, frozen=True):
    type: Literal["pass-fail", "scoring"] = "pass-fail"
    author: Any = None
    source_url: Any = None
    limits: LegacyLimits = LegacyLimits()
    validation: Annotated[str, Meta(pattern=r"^(default|custom( +(interactive|score|multi-pass))*)$")] = "default"
    validator_flags: str = ""
    grading: Grading = Grading()


class ModernMetadata(Metadata, frozen=True):
    type: str | Words = "pass-fail"
    version: Any = None
    credits: Any = None
    embargo_until: Any = None
    limits: ModernLimits = ModernLimits()
    languages: Any = None
    allow_file_writing: Any = None
    ans_is_output: bool = True
    constants: dict[str, str | dict[str, str]] = {}


class NamedFlags(Struct, frozen=True):
    name: str
    flags: str = ""


class LegacyGroup(Struct, frozen=True):
    """testdata.yaml"""

    on_reject: Literal["break", "continue"] = "break"
    grading: Literal["default", "custom"] = "default"
    grader_flags: str = ""
    input_validator_flags: str | NamedFlags = ""
    output_validator_flags: str | NamedFlags = ""
    input_validator_args: ArgumentsByName = ()
    output_validator_args: str | Words = ()
    """Both as in the drafts of 2025-09."""
    accept_score: float = 1
    reject_score: float = 0
    range: str = "-inf +inf"


class Arguments(Struct, frozen=True):
    args: Words = ()
    input_validator_args: ArgumentsByName = ()
    answer_validator_args: ArgumentsByName = ()
    output_validator_args: str | Words = ()
    input_visualizer_args: Any = None
    output_visualizer_args: Any = None
    full_feedback: Any = None


class ModernCase(Arguments, frozen=True):
    """<case>.yaml"""

    hint: Any = None
    description: Any = None


class ModernGroup(Arguments, frozen=True):
    """test_group.yaml"""

    max_score: Annotated[str, Meta(pattern=r"^([0-9]+(\.[0-9]+)?|unbounded)$")] | None = None
    score_aggregation: Literal["pass-fail", "sum", "min"] | None = None
    require_pass: str | Words = ()
    static_validation_score: Any = None
    static_validator_args: Any = None


class Demands(Struct, frozen=True):
    """An entry of submissions.yaml, narrowed to some cases."""

    permitted: VerdictNames | None = None
    required: VerdictNames | None = None
    score: float | tuple[float, float] | None = None
    message: str = ""
    use_for_time_limit: Annotated[str, Meta(pattern="^(?i:true|false|lower|upper)$")] = "true"


class SubmissionEntry(Demands, frozen=True):
    """An entry of submissions.yaml."""

    language: str | None = None
    entrypoint: str | None = None
    authors: Any = None
    model_solution: Any = None
