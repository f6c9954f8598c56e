"""Standard input. A program can open its descriptor again for writing, so it never gets one of the file itself."""

from __future__ import annotations

import os
import sys

BINARY = getattr(os, "O_BINARY", 0)
LARGEST_IN_MEMORY = 256 << 20

# From Linux's headers. These calls have the same numbers on x86, Arm, RISC-V and PowerPC.
OPEN_TREE, MOUNT_SETATTR = 428, 442
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
AT_FDCWD, AT_EMPTY_PATH, OPEN_TREE_CLONE, MOUNT_ATTR_RDONLY = -100, 0x1000, 1, 1


def open_input(path: str | None, own_folder: str) -> int:
    """A regular file with this content, at its start, through which the original cannot be changed."""
    source = os.open(path or os.devnull, os.O_RDONLY | BINARY)
    if not path:
        return source
    try:
        if sys.platform == "linux":
            if os.fstat(source).st_size <= LARGEST_IN_MEMORY:
                return _copy_in_memory(source)
            if view := _read_only_view(path):
                return view
        return _copy_on_disk(source, os.path.dirname(own_folder))
    finally:
        os.close(source)


def _copy_on_disk(source: int, folder: str) -> int:
    import shutil
    import tempfile

    with open(source, "rb", closefd=False) as original, tempfile.TemporaryFile(dir=folder) as copy:
        shutil.copyfileobj(original, copy, 1 << 20)
        copy.seek(0)
        return os.dup(copy.fileno())


if sys.platform == "linux":

    def _copy_in_memory(source: int) -> int:
        copy = os.memfd_create("input")
        try:
            while os.sendfile(copy, source, None, 1 << 30):
                pass
            os.lseek(copy, 0, os.SEEK_SET)
        except OSError:
            os.close(copy)
            raise
        return copy

    def _read_only_view(path: str) -> int | None:
        """The file on a read-only mount of its own, which stops root too. None where mounts may not be made.

        Only a process with its own namespaces may make one, so a child does, and we open the child's descriptor.
        """
        import ctypes

        libc, long = ctypes.CDLL(None), ctypes.c_long
        reader, writer = os.pipe()
        if not (helper := os.fork()):
            try:
                if libc.unshare(CLONE_NEWNS):
                    libc.unshare(CLONE_NEWUSER | CLONE_NEWNS)
                tree = libc.syscall(long(OPEN_TREE), long(AT_FDCWD), os.fsencode(path), long(OPEN_TREE_CLONE))
                change = (ctypes.c_uint64 * 4)(MOUNT_ATTR_RDONLY)
                if not libc.syscall(long(MOUNT_SETATTR), long(tree), b"", long(AT_EMPTY_PATH), change, long(32)):
                    os.write(writer, b"%d" % tree)
                    libc.sleep(60)
            finally:
                os._exit(0)
        os.close(writer)
        try:
            return os.open(f"/proc/{helper}/fd/{int(os.read(reader, 20))}", os.O_RDONLY)
        except (OSError, ValueError):
            return None
        finally:
            os.close(reader)
            os.kill(helper, 9)
            os.waitpid(helper, 0)
