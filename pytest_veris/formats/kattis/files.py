"""Reads a package's YAML files into schemas, and notes their warnings."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from pytest_veris.errors import SetupError

T = TypeVar("T")
CONSTANT = re.compile(rb"\{\{([\w.]+)\}\}")


def fill_constants(text: bytes, constants: Mapping[str, str]) -> bytes:
    return CONSTANT.sub(lambda found: constants.get(found[1].decode(), found[0].decode()).encode(), text)


class _Loader(yaml.SafeLoader):
    """Leaves scalars as typed, so that `010` and `1.50` reach a program unchanged; the schema converts the rest."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: bytes) -> None:
        super().__init__(text)
        self.repeated: list[str] = []

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        counts = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        self.repeated += [key for key, count in counts.items() if count > 1]
        return {key: value for key, value in super().construct_mapping(node, deep).items() if value is not None}


class Files(msgspec.Struct):
    """The files of one package, with what has been found wrong in them."""

    root: Path
    errors: list[str] = []
    warnings: list[str] = []

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def warn(self, path: Path, text: str) -> None:
        self.warnings.append(f"{self.name(path)}: {text}")

    def error(self, path: Path, text: str) -> None:
        self.errors.append(f"{self.name(path)}: {text}")

    def load(self, path: Path, constants: Mapping[str, str] | None = None) -> dict[str, Any]:
        """The mapping in a YAML file. A missing or empty file holds an empty one."""
        if not path.is_file():
            return {}
        try:
            loader = _Loader(fill_constants(path.read_bytes(), constants or {}))
            content = loader.get_single_data() or {}
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            raise SetupError(f"{self.name(path)} is not valid YAML: {error}") from None
        for key in loader.repeated:
            self.warn(path, f"the key {key} is repeated; the last one counts")
        return self.convert(path, content, dict[str, Any])

    def convert(self, path: Path, content: object, schema: type[T]) -> T:
        try:
            value = msgspec.convert(content, schema, strict=False)
        except msgspec.ValidationError as error:
            raise SetupError(f"{self.name(path)}: {error}") from None
        self._note_unknown_keys(path, content, value)
        return value

    def _note_unknown_keys(self, path: Path, content: object, value: object, prefix: str = "") -> None:
        if isinstance(value, msgspec.Struct) and isinstance(content, dict):
            for key, part in content.items():
                if key in value.__struct_fields__:
                    self._note_unknown_keys(path, part, getattr(value, key), f"{prefix}{key}.")
                else:
                    self.warn(path, f"unknown key {prefix}{key} is ignored")
