"""Wrapping a command in bubblewrap: no network, and no files but the system's, its toolchain's and its own.

Paths are the same inside as outside. Time, memory and output are bounded by the runner, as for any process.
"""

import functools
import itertools
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from glob import glob
from pathlib import Path
from typing import Literal

from pytest_veris.errors import SetupError

from .installation import needs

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
KEEPER, QUEUES = "/.keeper", "/dev/mqueue"
SOURCES = ("/usr/src/*", "/usr/local/src/*")
"""Container images keep people's own files there."""
VARIABLES = (
    *("PATH", "HOME", "LANG", "LC_*", "TZ", "CLASSPATH", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH", "PYTHONPATH"),
    *("JAVA_HOME", "GOROOT", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "*ENV_VERSION"),
)
STEADY = {"PYTHONHASHSEED": "0"}
"""Or the order of a set of strings would differ from run to run."""
SIZED = f'{{}} -t tmpfs -o size={SCRATCH_BYTES} tmpfs /sys && {{}} -m 1777 /sys/0 /sys/1 /sys/2 && exec "$@"'
"""Bubblewrap 0.6 cannot limit a tmpfs. It is handed one, mounted privately over a folder that nothing inside needs."""
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
APPARMOR_CURE = """AppArmor restricts user namespaces here, as on Ubuntu 24.04. Allow them to /usr/bin/bwrap:
  sudo apt install bubblewrap apparmor-profiles
  sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"""
CURE = "Or pass --veris-sandbox=off, which lets the code do anything that you can."


class Sandbox:
    def __init__(self, programs: Iterable[str], shared: Iterable[Path] = (), hidden: Iterable[Path] = ()) -> None:
        """`shared` paths are readable. `hidden` ones are not, even where they lie in a folder that is."""
        kept = {name: value for name, value in os.environ.items() if any(fnmatch(name, each) for each in VARIABLES)}
        # Bubblewrap's own environment can be read from inside, so --clearenv would come too late.
        self._clean = [_tool("env"), "-i", "LANG=C.UTF-8", *map("=".join, (kept | STEADY).items())]
        self._prlimit = _tool("prlimit")
        self._fixed_addresses = _fixed_addresses()
        # Root is exempt from the limit on processes and owns the devices, so its commands run as someone else.
        self._setpriv = _tool("setpriv") if sys.platform != "win32" and os.geteuid() == 0 else None
        self._entrance = functools.lru_cache(self._into)
        self._users = itertools.count(os.getpid())
        system = [Path(path) for pattern in SYSTEM for path in glob(pattern)]
        sources = {Path(path).parent for pattern in SOURCES for path in glob(pattern)}
        rules: dict[Path, Rule] = dict.fromkeys([*system, *(path for name in programs for path in needs(name))], "keep")
        rules |= {Path(os.path.abspath(path)): "show" for path in shared}
        rules |= {path.resolve(): "hide" for path in (*sources, *hidden) if path.exists()}
        rules |= {path: "scratch" for path in (Path("/tmp"), Path("/dev/shm"), Path.home()) if path != Path("/")}
        self._rules: dict[Path, Rule] = {}
        for path, rule in sorted(rules.items()):
            if rule == "scratch" or self.shows(path) == (rule == "hide"):
                self._rules[path] = rule
        # AppArmor's profile is for the system's bubblewrap, so that one may start where the first on PATH does not.
        for bwrap in dict.fromkeys(filter(None, (_on_path("bwrap"), _tool("bwrap")))):
            self._start, self._end = self._frame(bwrap)
            if (failure := self._try()) is None:
                return
        is_restricted = APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1"
        needed = "It needs bubblewrap 0.6 or later, and the right to make namespaces (in Docker, --privileged)."
        raise SetupError(f"The sandbox does not start: {failure}\n{APPARMOR_CURE if is_restricted else needed}\n{CURE}")

    def shows(self, path: Path) -> bool:
        rule = next((self._rules[each] for each in (path, *path.parents) if each in self._rules), None)
        return rule in ("keep", "show")

    def wrap(self, argv: Sequence[str], folder: Path, readable: Iterable[Path] = ()) -> list[str]:
        """The command that runs `argv` in `folder`, the only place where what it writes lasts."""
        options = (word for path in readable for word in _mount(path, "show"))
        return [*self._entrance(folder, self._hand_over(folder), *options), *argv]

    def kept(self, keeper: str, folder: Path) -> list[str]:
        """The command that starts `keeper.c` in `folder`, and tells it of every other place that can be written to."""
        writable = [str(path) for path, rule in self._rules.items() if rule in ("scratch", "hide")]
        options = ["--as-pid-1", "--mqueue", QUEUES, "--ro-bind", keeper, KEEPER]
        return [*self._entrance(folder, self._hand_over(folder), *options), KEEPER, QUEUES, *writable]

    def _into(self, folder: Path, user: int, *options: str) -> list[str]:
        return self._command([], [*options, *_mount(folder, "write"), "--chdir", str(folder)], user)

    def _frame(self, bwrap: str) -> tuple[list[str], list[str]]:
        """The words before and after a command's own mounts."""
        has_size = b"--size" in subprocess.run([bwrap, "--help"], capture_output=True).stdout
        start, closed, scratch = [*self._clean, bwrap, *ISOLATION], ["/dev", "/"], itertools.count()
        if not has_size:
            script = SIZED.format(shlex.quote(_tool("mount")), shlex.quote(_tool("mkdir")))
            as_root = [] if self._setpriv else ["--map-root-user"]
            start[:0] = [_tool("unshare"), "--mount", *as_root, "/bin/sh", "-c", script, "sh"]
            if as_root and sys.platform != "win32":
                start += ["--uid", str(os.getuid()), "--gid", str(os.getgid()), "--cap-drop", "ALL"]
        for path, rule in self._rules.items():
            if has_size or rule not in ("scratch", "hide") or (rule == "hide" and not path.is_dir()):
                start += _mount(path, rule)
            elif rule == "scratch":
                start += ["--dir", str(path.parent), "--bind", f"/sys/{next(scratch)}", str(path)]
            else:
                start += ["--tmpfs", str(path)]
                closed.append(str(path))
        return start, [word for path in closed for word in ("--remount-ro", path)]

    def _command(self, argv: Sequence[str], mounts: list[str], user: int) -> list[str]:
        rights, launcher = ["--unshare-user"], [*self._fixed_addresses, self._prlimit, f"--nproc={MAX_PROCESSES}", "--"]
        if self._setpriv:
            rights = ROOT_RIGHTS
            launcher[:0] = [self._setpriv, f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
        return [*self._start, *rights, *mounts, *self._end, "--", *launcher, *argv]

    def _hand_over(self, folder: Path) -> int:
        """Give the folder to a user of its own, so that one program's processes do not count against another's."""
        if not self._setpriv:
            return 0
        if (user := folder.stat().st_uid) not in SPARE_USERS:
            user = SPARE_USERS[next(self._users) % len(SPARE_USERS)]
            for path in (folder, *folder.rglob("*")):
                if sys.platform != "win32":
                    os.lchown(path, user, user)
        return user

    def _try(self) -> str | None:
        """Why it does not start, if it does not."""
        command = self._command(["/bin/true"], [], SPARE_USERS[0])
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/")
        return done.stderr.decode(errors="replace").strip() if done.returncode else None


def _fixed_addresses() -> list[str]:
    """An uninitialised variable often holds an address, which must not vary. A container may refuse this."""
    words = [shutil.which("setarch", path="/usr/bin:/bin") or "", "-R"]
    return words if words[0] and not subprocess.run([*words, "/bin/true"], capture_output=True).returncode else []


def _on_path(name: str) -> str | None:
    """Never in a relative folder, which could be a student's."""
    return shutil.which(name, path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def _tool(name: str) -> str:
    if path := shutil.which(name, path="/usr/bin:/bin") or _on_path(name):
        return path
    raise SetupError(
        f"There is no sandbox here: {name} is missing.\n"
        f"On Linux or WSL, install bubblewrap and util-linux (sudo apt install bubblewrap util-linux).\n{CURE}"
    )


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
