"""Reads a package's YAML files into schemas, and notes their warnings."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from pytest_veris.errors import SetupError
from pytest_veris.formats.listing import entries

T = TypeVar("T")
FILE_NAME = re.compile(r"[a-zA-Z0-9_][a-zA-Z0-9_.-]*")
CONSTANT = re.compile(rb"\{\{([\w.]+)\}\}")


def fill_constants(text: bytes, constants: Mapping[str, str]) -> bytes:
    return CONSTANT.sub(lambda found: constants.get(found[1].decode(), found[0].decode()).encode(), text)


class Loader(yaml.SafeLoader):
    """Leaves scalars as typed, so that `010` and `1.50` reach a program unchanged; the schema converts the rest."""

    keeps_nulls = False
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
        mapping = super().construct_mapping(node, deep)
        return {key: value for key, value in mapping.items() if value is not None or self.keeps_nulls}


class Files(msgspec.Struct):
    """The files of one package, with what has been found wrong in them."""

    root: Path
    errors: list[str] = []
    warnings: list[str] = []
    dictated: dict[Path, str] = {}
    """The settings files that generators.yaml spells out. They count in place of those on disk."""

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def warn(self, path: Path, text: str) -> None:
        if (line := f"{self.name(path)}: {text}") not in self.warnings[-100:]:
            self.warnings.append(line)

    def error(self, path: Path, text: str) -> None:
        self.errors.append(f"{self.name(path)}: {text}")

    def has(self, path: Path) -> bool:
        return path in self.dictated or path.is_file()

    def is_well_named(self, path: Path) -> bool:
        if not (is_legal := bool(FILE_NAME.fullmatch(path.name))):
            self.warn(path, "is ignored; the format allows only a-z, A-Z, 0-9, _, . and - in a name")
        return is_legal

    def entries(self, folder: Path) -> list[Path]:
        return list(filter(self.is_well_named, entries(folder)))

    def load(self, path: Path, constants: Mapping[str, str] | None = None) -> dict[str, Any]:
        """The mapping in a YAML file. A missing or empty file holds an empty one."""
        if not self.has(path):
            return {}
        text = self.dictated[path].encode() if path in self.dictated else path.read_bytes()
        return self.parse(path, fill_constants(text, constants or {}))

    def parse(self, path: Path, text: bytes, kind: type[Loader] = Loader) -> dict[str, Any]:
        try:
            loader = kind(text)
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
