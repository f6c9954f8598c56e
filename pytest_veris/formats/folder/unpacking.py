"""Compressed files and archives among the data, read as if they had been unpacked where they lie."""

import filecmp
import importlib
import os
import shutil
from pathlib import Path

from pytest_veris.errors import SetupError
from pytest_veris.files.cache import digest, file_digest
from pytest_veris.files.suffixes import TARS, ZIPS
from pytest_veris.formats.listing import Listing
from pytest_veris.formats.request import Request

from .markers import read_folder, read_name
from .names import is_data_folder, words

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
ARCHIVES = (*ZIPS, *TARS, ".7z", ".rar")
PACKED = (*ARCHIVES, *COMPRESSIONS, ".zst")
MAX_BYTES = 4 << 30


class Unpacked:
    """A listing in which `big.in.gz` is `big.in`, and `secret.zip` is a folder."""

    def __init__(self, request: Request, files: list[str]) -> None:
        self._request = request
        self.places: dict[str, Path] = {}
        """Where the files really are that are not under the root."""
        self.faults: dict[str, str] = {}
        self.files = [path for path in files if not path.lower().endswith(PACKED)]
        self._loose = set(self.files)
        for path in sorted(set(files) - self._loose):
            try:
                (self._open_archive if path.lower().endswith(ARCHIVES) else self._decompress)(path)
            except SetupError as error:
                self.faults[path] = str(error).partition("\n")[0]
        self.files += self.places

    def _decompress(self, path: str) -> None:
        plain, extension = os.path.splitext(path)
        folder, _, name = plain.rpartition("/")
        if plain in self._loose or not (read_name(name) or read_folder(folder) or name.isdigit()):
            return
        if not (module := COMPRESSIONS.get(extension.lower())):
            raise SetupError(f"{path} cannot be read. Decompress it.")
        source = self._request.root / path

        def write(draft: Path) -> None:
            with importlib.import_module(module).open(source) as packed, open(draft / name, "wb") as file:
                while chunk := packed.read(shutil.COPY_BUFSIZE):  # type: ignore[attr-defined]
                    if file.write(chunk) and file.tell() > MAX_BYTES:
                        raise ValueError(f"it holds more than {MAX_BYTES >> 30} GiB")

        try:
            self.places[plain] = self._request.cache.folder(digest(module, name, file_digest(source)), write) / name
        except Exception as error:  # each library has errors of its own
            raise SetupError(f"Cannot decompress {path}: {error}") from error

    def _open_archive(self, path: str) -> None:
        from pytest_veris.files.archive import unpacked

        archive = self._request.root / path
        if not self._is_data(path, archive):
            return
        top = unpacked(archive, self._request.cache)
        files = Listing(top, was_named=True).files
        beside = [each for each in self._loose if each.startswith(os.path.dirname(path))]
        twins: dict[str, list[str]] = {}
        for each in beside:
            twins.setdefault(os.path.basename(each), []).append(each)

        def is_loose_too(name: str) -> bool:
            others = twins.get(os.path.basename(name), [])
            return any(filecmp.cmp(top / name, self._request.root / other, shallow=False) for other in others)

        if not all(map(is_loose_too, files)):  # A download is often left beside what was unpacked from it.
            self.places |= {f"{path}/{name}": top / name for name in files}

    def _is_data(self, path: str, archive: Path) -> bool:
        """By its name or its place. Any other zip is looked into, and counts if it is data and no program."""
        labels = [archive.parent.name, *words(archive.name.partition(".")[0])]
        if any(map(is_data_folder, labels)) or (self._request.was_named and path.lower().endswith(TARS)):
            return True
        import zipfile

        try:
            with zipfile.ZipFile(archive) as opened:
                names = [os.path.basename(name) for name in opened.namelist()]
        except (zipfile.BadZipFile, OSError, ValueError):
            return self._request.was_named and path.lower().endswith(ZIPS)
        has_source = any(os.path.splitext(name)[1] in self._request.source_extensions for name in names)
        return not has_source and len({each.role for name in names for each in read_name(name)}) > 1
