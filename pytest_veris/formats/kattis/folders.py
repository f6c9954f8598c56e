"""The cases in data/: those on disk, together with those that generators.yaml declares."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from pytest_veris.formats.listing import IGNORED
from pytest_veris.problem.cases import Case, Group, Recipe
from pytest_veris.text import some

from .files import Files
from .generators import Plan

JUDGED = ("sample", "secret")


class Listed(Struct):
    folder: Path
    prefix: str
    recipes: dict[str, Recipe]
    on_disk: set[str]
    held: set[str]
    """All that it holds, or will once it is generated."""
    names: list[str] = []
    """Its inputs and subfolders, in order."""
    subfolders: set[str] = set()

    def case(self, name: str, **settings: Any) -> Case:
        stem, is_sample = name.removesuffix(".in"), self.prefix.startswith("sample")
        answer, recipe = self.folder / f"{stem}.ans", self.recipes.get(name)
        shown = answer if is_sample and f"{stem}.ans.statement" not in self.held else None
        is_answered = f"{stem}.ans" in self.on_disk
        return Case(
            name=f"{self.prefix}/{stem}",
            input=self.folder / name,
            answer=answer if is_answered else None,
            answer_target=None if is_answered else answer,
            recipe=recipe,
            is_sample=is_sample,
            shown_output=self.folder / f"{stem}.out" if f"{stem}.out" in self.held else shown,
            **settings,
        )


class DataFolders:
    def __init__(self, files: Files, plan: Plan) -> None:
        self._files, self.plan = files, plan
        self._listed: dict[Path, Listed] = {}
        self._unanswered: set[Path] = set()
        self._undeclared: list[str] = []

    def name(self, path: Path) -> str:
        return path.relative_to(self._files.root / "data").as_posix()

    def listing(self, folder: Path, answered: bool = True) -> Listed:
        """Half a case is reported and left out."""
        if folder not in self._listed:
            self._listed[folder] = self._list(folder, answered)
        return self._listed[folder]

    def split(self, data: Group) -> tuple[Group, tuple[Case, ...]]:
        """The cases that can be judged, and the spare ones."""
        if self._undeclared and self.plan.recipes:
            self._files.warn(self._files.root / "data", f"generators.yaml does not list {some(self._undeclared)}")
        spare = [case for case in data.cases() if case.input in self._unanswered] if self._unanswered else []
        if spare:
            data = data.mapped(lambda case: None if case.input in self._unanswered else case)
        for path, recipe in self.plan.spare.items():
            name, answer = self.name(path).removesuffix(".in"), path.with_suffix(".ans")
            spare.append(Case(name=name, input=path, answer_target=answer, recipe=recipe))
        return data, tuple(spare)

    def _list(self, folder: Path, answered: bool) -> Listed:
        files, declared = self._files, self.plan.children.get(folder, set())
        found = {entry.name: entry for entry in (os.scandir(folder) if folder.is_dir() else ())}
        recipes = {name: self.plan.recipes[folder / name] for name in declared if folder / name in self.plan.recipes}
        coming = {name[:-3] + kind for name, recipe in recipes.items() for kind, _ in recipe.given + recipe.links}
        coming |= {path.name for path in files.dictated if path.parent == folder}
        on_disk = {name for name, entry in found.items() if entry.is_file()}
        listed = Listed(folder, self.name(folder), recipes, on_disk, {*found, *recipes, *coming})
        for name in sorted(name for name in {*found, *declared} if not name.startswith(IGNORED)):
            if name in recipes:
                listed.names.append(name)
            elif name in declared or found[name].is_dir():
                self._add_subfolder(listed, name)
            elif name.lower().endswith((".in", ".ans")) and files.is_well_named(folder / name):
                self._add_file(listed, name, answered)
        return listed

    def _add_subfolder(self, listed: Listed, name: str) -> None:
        path = listed.folder / name
        if listed.folder.resolve().is_relative_to(path.resolve()):
            self._files.error(path, "links to a folder that holds it")
        elif path.suffix != ".files" and self._files.is_well_named(path):
            listed.names.append(name)
            listed.subfolders.add(name)

    def _add_file(self, listed: Listed, name: str, answered: bool) -> None:
        files, (stem, _, extension) = self._files, name.rpartition(".")
        if extension.lower() == "ans":
            if f"{stem}.in" not in listed.held:
                files.error(listed.folder / name, "this answer has no input")
        elif extension != "in":
            files.error(listed.folder / name, "is not judged; an input's name ends in .in, in lower case")
        elif name not in listed.on_disk:
            files.error(listed.folder / name, "is a broken link")
        elif answered and f"{stem}.ans" not in listed.on_disk:
            files.error(path := listed.folder / name, "this input has no answer; `veris generate` writes one")
            if listed.prefix.startswith(JUDGED):
                listed.names.append(name)
                listed.recipes[name] = self.plan.answering(path)
                self._unanswered.add(path)
        else:
            listed.names.append(name)
            self._undeclared.append(f"{listed.prefix}/{stem}")
