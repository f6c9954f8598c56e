"""Tars, and archives that are damaged or ambiguous."""

import io
import random
import tarfile
import zipfile

import pytest

from pytest_veris.errors import SetupError
from pytest_veris.files.archive import extract, unpacked


def tar_of(path, entries, compression="gz"):
    """A name that ends in @ is a symbolic link, and one that ends in = a hard link."""
    with tarfile.open(path, f"w:{compression}") as archive:
        for name, text in entries:
            member = tarfile.TarInfo(name.rstrip("@="))
            if name[-1] in "@=":
                member.type, member.linkname, text = tarfile.SYMTYPE if name[-1] == "@" else tarfile.LNKTYPE, text, ""
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "compression"), [("a.tar", ""), ("a.TGZ", "gz"), ("a.tar.bz2", "bz2"), ("a.tar.xz", "xz")]
)
def test_a_tar_is_unpacked_with_its_links(tmp_path, name, compression):
    archive = tar_of(tmp_path / name, [("./d/1.in", "x"), ("2.in@", "d/1.in"), ("3.in=", "./d/1.in")], compression)
    extract(archive, tmp_path / "into")
    assert contents(tmp_path / "into") == {"d/1.in": "x", "2.in": "x", "3.in": "x"}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([("../x", "")], "leads outside"),
        ([("x@", "../..")], "leads outside"),
        ([("x=", "../a.tgz")], "Cannot unpack"),
        ([("1.in", "x" * 30_000), ("2.in=", "1.in")], "holds more than"),
        ([("1.in", "a"), ("./1.in", "b")], "two different files named './1.in'"),
    ],
)
def test_a_tar_is_refused(tmp_path, entries, message):
    with pytest.raises(SetupError, match=message):
        extract(tar_of(tmp_path / "a.tgz", entries), tmp_path / "deep/into", max_bytes=50_000)
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["into"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zip_may_repeat_an_entry_only_as_it_was(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("1.in", "a"), archive.writestr("1.in", "a")
    extract(tmp_path / "a.zip", tmp_path / "same")
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("1.in", "b")
    with pytest.raises(SetupError, match="two different files"):
        extract(tmp_path / "a.zip", tmp_path / "other")


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_damage_is_a_clear_error_and_never_other_data(tmp_path, name):
    entries, path, rng, refused = [("é.in", "12345" * 20), ("2.in", "678")], tmp_path / name, random.Random(2), 0
    if name == "a.tgz":
        tar_of(path, entries)
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
            for entry in entries:
                archive.writestr(*entry)
    whole = path.read_bytes()
    for number in range(150):
        place = rng.randrange(len(whole))
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
        try:
            extract(path, tmp_path / str(number))
        except SetupError:
            refused += 1
        else:
            assert contents(tmp_path / str(number)) == dict(entries)
    assert refused > 50


def test_a_name_that_is_not_the_utf8_it_claims_and_a_file_that_cannot_be_read(tmp_path, environment):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("é.in", "")
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace("é".encode(), b"\xff\xfe"))
    for name, message in (("a.zip", "Cannot unpack"), ("gone.zip", "Cannot read")):
        with pytest.raises(SetupError, match=message):
            unpacked(tmp_path / name, environment.cache)
