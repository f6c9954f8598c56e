# Python 2 runs this too, so it has no annotations.
# mypy: ignore-errors
# ruff: noqa: E402, RUF005, UP031, UP036
"""Checks a Python program's syntax, and lists the files that it needs: LISTING ORIGIN CURRENT MAIN SOURCE...

It runs on the solution's interpreter, among the copied files, which hide those of the same name in ORIGIN.
"""

import os
import sys

USERS_PATH = [os.path.abspath(each) for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each]
STANDARD = [each for each in sys.path[1:] if each not in USERS_PATH]
sys.path[1:] = STANDARD  # so that none of the user's code runs here

from check_syntax import check
from python_module import OPEN_ENDED, Module

COMPILED = (".so", ".pyd", ".pyc")
MODULES = (".py",) + COMPILED


class ImportedFiles:
    def __init__(self, origin, copy, main):
        self.records = []
        self._origin, self._copy = origin, copy
        self._modules, self._listings = {}, {}
        self._installed = [each for each in USERS_PATH if self._holds_packages(each)]
        users = [each for each in USERS_PATH if each not in self._installed]
        self.records += [("folder", each) for each in users]
        self._early = [os.path.dirname(main)] + users
        self._late = []
        """Searched only for what is not found elsewhere."""
        self._fixed = []
        """Named in the code by an absolute path, so no copy can stand in."""
        self._load(main, "copy")

    def gather(self):
        known = None
        while known != len(self._modules):
            known = len(self._modules)
            for (path, kind), module in list(self._modules.items()):
                for level, parts in module.imports:
                    if level:
                        self._follow(os.path.normpath(os.path.join(path, *[".."] * level)), parts, kind)
                    else:
                        self._import(parts)
                        # Python 2 looks beside the importer first.
                        if sys.version_info[0] == 2:
                            self._follow(os.path.dirname(path), parts, kind)
            for folder in self._early[1:]:
                self._follow(folder, ["sitecustomize"], "copy")
        modules = self._modules.values()
        open_ended = OPEN_ENDED.union(*[module.placed for module in modules])
        if any(module.words & open_ended for module in modules):
            self.records.append(("unknown", ""))

    def _import(self, parts):
        found = [self._follow(folder, parts, "copy") for folder in list(self._early)]
        for folder in list(self._fixed):
            self._follow(folder, parts, "live")
        name = parts[0]
        if name in sys.builtin_module_names or any(self._entries(folder, name) for folder in STANDARD):
            return
        self._add_site()
        for folder in self._installed:
            self.records += [("read", os.path.join(folder, name + end)) for end in (".py", os.sep + "__init__.py")]
            # An installation is known by the list of its files' hashes.
            infos = (each for each in self._list(folder) if each.lower().startswith(name.lower() + "-"))
            self.records += [("read", os.path.join(folder, each, "RECORD")) for each in infos]
            found.append(bool(self._entries(folder, name)))
        for folder in [] if any(found) else self._late + editable(name):
            if self._follow(folder, parts, "copy"):
                self.records.append(("folder", folder))
                break

    def _add_site(self):
        """It takes longer than all the rest, so it waits for an import that is not of the standard library."""
        if "site" not in sys.modules:
            site = __import__("site")
            if sys.version_info[0] > 2:
                site.main()
            for folder in [each for each in sys.path[1:] if each not in STANDARD]:
                (self._installed if self._holds_packages(folder) else self._late).append(folder)

    def _follow(self, folder, parts, kind):
        """Whether anything of that name lies there."""
        if os.path.isfile(folder):  # an archive
            self.records += [("live", folder), ("unknown", "")]
        is_found = False
        for part in parts:
            for name in self._entries(folder, part):
                if name.endswith(COMPILED) and part + ".py" not in self._list(folder):
                    self.records += [(kind, os.path.join(folder, name)), ("unknown", "")]
                    is_found = True
            folder = os.path.join(folder, part)
            for path in (folder + ".py", os.path.join(folder, "__init__.py")):
                is_found |= self._load(path, kind)
        return is_found

    def _load(self, path, kind):
        if (path, kind) in self._modules:
            return True
        copy = os.path.join(self._copy, path[len(self._origin) + 1 :])
        is_copied = path.startswith(self._origin + os.sep) and os.path.isfile(copy)
        if not is_copied and not os.path.isfile(path):
            self.records.append(("read", path))
            return False
        self.records += [] if is_copied else [(kind, path)]
        with open(copy if is_copied else path, "rb") as file:
            data = file.read()
        try:
            module = Module(path, data)
        except (SyntaxError, ValueError, RuntimeError):
            module = Module(path, b"__file__")  # the run will tell
        self._modules[path, kind] = module
        for folder, is_placed in module.folders:
            self.records.append(("placed", ""))
            if is_placed:
                self._early.append(os.path.abspath(folder))
            else:
                # By hand it is run from the current folder, or from its own.
                self._late += [os.path.abspath(folder), os.path.normpath(os.path.join(self._origin, folder))]
                self._fixed += [os.path.normpath(folder)] if os.path.isabs(folder) else []
        return True

    def _entries(self, folder, name):
        """The modules and folders of that name."""
        return [x for x in self._list(folder) if x == name or (x.startswith(name + ".") and x.endswith(MODULES))]

    def _holds_packages(self, folder):
        return folder.endswith("-packages") or any(name.endswith(".dist-info") for name in self._list(folder))

    def _list(self, folder):
        if folder not in self._listings:
            self._listings[folder] = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
        return self._listings[folder]


def editable(name):
    """The folder of a package that `pip install -e` provides through a finder."""
    for finder in sys.meta_path:
        spec = "Editable" in repr(finder) and finder.find_spec(name, None)
        if spec and spec.origin:
            return [os.path.dirname(os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin)]
    return []


def main(listing, origin, current, start, *sources):
    for source in sources:
        check(source)
    listing, copy = os.path.abspath(listing), os.getcwd()
    os.chdir(current if os.path.isdir(current) else copy)
    needs = ImportedFiles(origin, copy, os.path.normpath(os.path.join(origin, start)))
    needs.gather()
    text = "".join("%s %s\0" % record for record in needs.records)
    with open(listing, "wb") as file:
        file.write(getattr(os, "fsencode", str)(text))


main(*sys.argv[1:])
