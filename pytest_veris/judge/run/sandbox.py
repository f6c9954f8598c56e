"""Wrapping a command in bubblewrap: no network, and no files but the system's, its toolchain's and its own.

Paths are the same inside as outside. Time, memory and output are bounded by the runner, as for any process.
"""

import itertools
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from glob import glob
from pathlib import Path
from typing import Literal

from pytest_veris.errors import SetupError

Rule = Literal["keep", "show", "write", "hide", "scratch"]

MAX_PROCESSES = 256
"""Threads count, and a JVM on a large machine starts dozens."""
SCRATCH_BYTES = 256 << 20
ISOLATION = (
    *("--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"),
    *("--die-with-parent", "--new-session", "--proc", "/proc", "--dev", "/dev"),
)
# To enter the folder and to change user, which ends all three.
ROOT_RIGHTS = shlex.split("--cap-drop ALL --cap-add CAP_DAC_READ_SEARCH --cap-add CAP_SETUID --cap-add CAP_SETGID")
SPARE_USERS = range(60706, 61184)
"""Neither Debian nor systemd gives these to an account."""
SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib*", "/nix/store", "/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime"),
    # Distributions keep parts of these toolchains beside secrets.
    *("/etc/java*", "/etc/maven", "/etc/mono", "/etc/R", "/etc/php", "/etc/fpc*"),
    *("/etc/ssl/openssl.cnf", "/var/lib/ghc"),
)
SOURCES = ("/usr/src/*", "/usr/local/src/*")
"""Container images keep people's own files there."""
LIBRARIES = ("lib", "lib32", "lib64", "libexec", "include")
INSTALLATION = (
    *(*LIBRARIES, "bin", "share", "conf", "release", "*-linux-*", "pyvenv.cfg"),
    *("shims", "version", "versions", "installs", "plugins", "*env.d"),
)
"""What a toolchain or a version manager needs of its folder. The rest may be private, as Cargo's credentials are."""
VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_*", "TZ", "CLASSPATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PYTHONPATH"),
    *("JAVA_HOME", "GOROOT", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "*ENV_VERSION"),
)
CURE = "Or pass --veris-sandbox=off, which lets the code do anything that you can."


class Sandbox:
    def __init__(self, programs: Iterable[str], shared: Iterable[Path] = (), hidden: Iterable[Path] = ()) -> None:
        """`shared` paths are readable. `hidden` ones are not, even where they lie in a folder that is."""
        kept = {name: value for name, value in os.environ.items() if any(fnmatch(name, each) for each in VARIABLES)}
        # Bubblewrap's own environment can be read from inside, so --clearenv would come too late.
        self._start = [_tool("env"), "-i", "LANG=C.UTF-8", *map("=".join, kept.items()), _tool("bwrap"), *ISOLATION]
        self._prlimit = _tool("prlimit")
        # Root is exempt from the limit on processes and owns the devices, so its commands run as someone else.
        self._setpriv = _tool("setpriv") if sys.platform != "win32" and os.geteuid() == 0 else None
        self._users = itertools.count(os.getpid())
        system = [Path(path) for pattern in SYSTEM for path in glob(pattern)]
        sources = {Path(path).parent for pattern in SOURCES for path in glob(pattern)}
        rules: dict[Path, Rule] = dict.fromkeys(
            [*system, *(path for name in programs for path in _needs(name))], "keep"
        )
        rules |= {Path(os.path.abspath(path)): "show" for path in shared}
        rules |= {path.resolve(): "hide" for path in (*sources, *hidden) if path.exists()}
        rules |= {path: "scratch" for path in (Path("/tmp"), Path("/dev/shm"), Path.home()) if path != Path("/")}
        self._rules: dict[Path, Rule] = {}
        for path, rule in sorted(rules.items()):
            if rule == "scratch" or self.shows(path) == (rule == "hide"):
                self._rules[path] = rule
                self._start += _mount(path, rule)
        self._try()

    def shows(self, path: Path) -> bool:
        rule = next((self._rules[each] for each in (path, *path.parents) if each in self._rules), None)
        return rule in ("keep", "show")

    def wrap(self, argv: Sequence[str], folder: Path, readable: Iterable[Path] = ()) -> list[str]:
        """The command that runs `argv` in `folder`, the only place where what it writes lasts."""
        mounts = [word for path in readable for word in _mount(path, "show")]
        mounts += [*_mount(folder, "write"), "--chdir", str(folder)]
        return self._command(argv, mounts, self._hand_over(folder) if self._setpriv else 0)

    def _command(self, argv: Sequence[str], mounts: list[str], user: int) -> list[str]:
        rights, launcher = ["--unshare-user"], [self._prlimit, f"--nproc={MAX_PROCESSES}", "--"]
        if self._setpriv:
            rights = ROOT_RIGHTS
            launcher[:0] = [self._setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
        return [*self._start, *rights, *mounts, "--remount-ro", "/dev", "--remount-ro", "/", "--", *launcher, *argv]

    def _hand_over(self, folder: Path) -> int:
        """Give the folder to a user of its own, so that one program's processes do not count against another's."""
        if (user := folder.stat().st_uid) not in SPARE_USERS:
            user = SPARE_USERS[next(self._users) % len(SPARE_USERS)]
            for path in (folder, *folder.rglob("*")):
                if sys.platform != "win32":
                    os.lchown(path, user, user)
        return user

    def _try(self) -> None:
        command = self._command(["/bin/true"], [], SPARE_USERS[0])
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/")
        if done.returncode:
            raise SetupError(
                f"The sandbox does not start: {done.stderr.decode(errors='replace').strip()}\n"
                "It needs bubblewrap 0.7 or later, and the right to make namespaces (in Docker, --privileged).\n" + CURE
            )


def _tool(name: str) -> str:
    if path := shutil.which(name, path="/usr/bin:/bin") or shutil.which(name):
        return path
    raise SetupError(
        f"There is no sandbox here: {name} is missing.\n"
        f"On Linux or WSL, install bubblewrap and util-linux (sudo apt install bubblewrap util-linux).\n{CURE}"
    )


def _needs(name: str) -> Iterator[Path]:
    """What a program needs: its installation, and those of the links and the interpreter that it leads to."""
    pending, seen = [name], set()
    while pending:
        if not (found := shutil.which(pending.pop())) or not os.path.isabs(found) or found in seen:
            continue
        seen.add(found)
        program = Path(found)
        yield from _installation(program)
        if program.is_symlink():
            pending += [os.path.normpath(program.parent / program.readlink()), os.path.realpath(program)]
        elif os.access(program, os.R_OK):
            with program.open("rb") as file:
                first_line = file.readline(256)
            pending += os.fsdecode(first_line[2:]).split()[:2] if first_line.startswith(b"#!") else []


def _installation(program: Path) -> Iterator[Path]:
    in_bin = program.parent.name in ("bin", "shims")
    root = program.parent.parent if in_bin else program.parent
    personal = root == Path.home() / ".local" or Path.home().is_relative_to(root)
    parts = INSTALLATION if in_bin and not personal else LIBRARIES
    yield program
    yield from (path for pattern in parts for path in root.glob(pattern))
    if (root / "pkg/tool").is_dir() or (root / "Cellar").is_dir():  # Go and Homebrew use all of their folders.
        yield root
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    if program.with_name("rustup").exists() and rustup.exists():
        yield rustup


def _mount(path: Path, rule: Rule) -> list[str]:
    name = str(path)
    words = ["--dir", str(path.parent)]  # left to the mount, the parents would be closed to other users
    if rule == "scratch":
        return [*words, "--perms", "1777", "--size", str(SCRATCH_BYTES), "--tmpfs", name]
    if rule == "hide":
        return ["--size", "4096", "--tmpfs", name] if path.is_dir() else ["--ro-bind", "/dev/null", name]
    # A program finds its files from where it really is, so a link to one stays a link.
    if rule == "keep" and path.is_symlink() and (path.is_file() or path.parent == Path("/")):
        return [*words, "--symlink", str(path.readlink()), name]
    return [*words, "--bind" if rule == "write" else "--ro-bind-try", name, name]
