"""A program runs as on a real judge, whatever this machine's settings are."""

import os
import subprocess

import psutil
import pytest
from systems import linux_only, posix_only

from pytest_veris.judge.run import MIB
from pytest_veris.judge.supervisor import portable

TOUCH = """
    #include <stdio.h>
    static volatile char room[64 << 20];
    int main(void) { int mib; scanf("%d", &mib); for (int i = 0; i < mib << 20; i += 4096) room[i] = 1; }
"""
THREADS = """
    #include <pthread.h>
    #include <stdio.h>
    void *work(void *nothing) { return nothing; }
    int down(int n) { volatile char pad[1000]; pad[0] = 1; return n ? down(n - 1) + pad[0] : 0; }
    int main(void) {
        pthread_t threads[3];
        for (int i = 0; i < 3; i++) if (pthread_create(threads + i, NULL, work, NULL)) return 1;
        printf("%d", down(200000));
    }
"""


@linux_only
@pytest.mark.needs("gcc")
def test_a_small_program_shows_its_own_size(bench):
    program = bench.build("small.c", TOUCH)
    result = bench.judge(program, "0", memory=4)
    assert result.verdict == "AC"
    assert 0 < result.memory < 2 * MIB
    assert bench.judge(program, "6", memory=4).verdict == "MLE"


@linux_only
@pytest.mark.needs("gcc")
def test_without_the_launcher_our_size_is_still_no_verdict(bench, monkeypatch):
    monkeypatch.setattr("pytest_veris.judge.run.launcher.SOURCES", bench.write("launcher.c", "broken").parent)
    program = bench.build("small.c", TOUCH)
    assert bench.judge(program, "0", memory=4).verdict == "AC"
    assert bench.judge(program, "30", memory=4).verdict == "MLE"


@linux_only
def test_a_file_that_is_no_program_is_an_error_of_the_judge(bench):
    bench.write("prog.exe", b"\0\1\2").chmod(0o755)
    result = bench.judge(bench.build("prog.exe"))
    assert (result.verdict, "Exec format error" in result.message) == ("IE", True)


@linux_only
@pytest.mark.needs("gcc")
def test_threads_start_when_the_limit_is_above_the_machines_memory(bench):
    program = bench.build("threads.c", THREADS, flags=("-pthread",))
    assert bench.judge(program, answer="200000", memory=1 << 22).verdict == "AC"


@linux_only
@pytest.mark.needs("gcc")
def test_threads_start_under_a_limit_on_address_space(project):
    project.write({"threads.c": THREADS}).cases({"1": ("", "200000")})
    line = "ulimit -v 4000000; veris threads.c data --flags=-pthread"
    done = subprocess.run(["bash", "-c", line], cwd=project.path, env=project.environment(), capture_output=True)
    assert done.returncode == 0, done.stdout


@posix_only
@pytest.mark.usefixtures("back_end")
def test_children_count_though_nobody_waits_for_them(bench):
    code = """
        import os, signal, time
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for _ in range(5):
            if not os.fork():
                while time.process_time() < 0.15: pass
                os._exit(0)
            try: os.wait()
            except ChildProcessError: pass
    """
    assert bench.judge(code, time=0.4).verdict == "TLE"


def test_a_scratch_file_may_be_larger_than_the_output(bench):
    assert bench.judge("open('scratch', 'wb').truncate(100 << 20); print(7)", answer="7").verdict == "AC"
    assert bench.judge("open('out', 'wb').truncate(9 << 20)", output_file="out").verdict == "OLE"


@posix_only
@pytest.mark.usefixtures("back_end")
@pytest.mark.parametrize("first", ["print(1, flush=True)", "say('1\\n')"])
def test_standard_output_can_be_opened_again(bench, first):
    code = f"def say(text): open('/dev/stdout', 'w').write(text)\nopen('mark', 'x')\n{first}\nsay('2\\n')"
    program = bench.build("sol.py", code)
    assert bench.judge(program, answer="1 2").verdict == "AC"
    assert bench.judge(program, answer="2").verdict == "WA"


@posix_only
def test_the_output_limit_holds_after_opening_again(bench):
    assert bench.judge("out = open('/dev/stdout', 'w')\nwhile True: out.write('x' * 9999)").verdict == "OLE"


@pytest.mark.parametrize(("mib", "verdict"), [(3, "AC"), (5, "OLE")])
def test_standard_error_counts_where_the_problem_says_so(bench, mib, verdict):
    code = f"import sys; sys.stderr.write('x' * ({mib} << 20)); print(' ' * (4 << 20))"
    assert bench.judge(code, counts_stderr=True).verdict == verdict


def test_text_is_utf_8_whatever_the_users_locale(bench, monkeypatch):
    for name, value in {"LC_ALL": "C", "LC_NUMERIC": "de_DE", "PYTHONIOENCODING": "latin-1"}.items():
        monkeypatch.setenv(name, value)
    code = "import os; word = input(); print(len(word), word, os.environ.get('LC_NUMERIC'))"
    assert bench.judge(code, "Łódź\n", "4 Łódź None").verdict == "AC"


@posix_only
@pytest.mark.needs("mcs", "mono")
@pytest.mark.parametrize("locale", ["C", "de_DE.UTF-8"])
def test_numbers_and_letters_ignore_the_users_locale(bench, monkeypatch, locale):
    monkeypatch.setenv("LC_ALL", locale)
    code = 'using System; class P { static void Main() { Console.Write("é {0:F2}", double.Parse("1.5")); } }'
    assert bench.judge(bench.build("p.cs", code), answer="é 1.50").verdict == "AC"


@posix_only
def test_a_shell_raises_the_stack_where_python_may_not(monkeypatch):
    def refuse(*_):
        raise ValueError("current limit exceeds maximum limit")

    monkeypatch.setattr("resource.setrlimit", refuse)
    argv = portable.with_stack(["sh", "-c", "ulimit -s"], {"stack": 0, "memory": 32 * MIB})
    assert subprocess.check_output(argv) == b"32768\n"


@posix_only
@pytest.mark.parametrize("error", [OSError, SystemError])
def test_a_process_that_psutil_cannot_read_is_still_ended(monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(psutil, "Process", fail)
    ended = portable.threading.Event()
    child = portable.PortableChild(subprocess.Popen(["sleep", "60"], process_group=0), ended)
    child.sample()
    child.kill()
    assert ended.wait(30)
    child.note_end()
    assert child.status == -9
    with pytest.raises(ProcessLookupError):
        os.kill(child.pid, 0)
