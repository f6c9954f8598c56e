from pytest_veris.files.cache import Cache
from pytest_veris.judge.build.instances import Instances


def test_a_run_that_ends_leaves_the_programs_of_another(tmp_path):
    live, ending = (Cache(tmp_path / "cache", tmp_path / "spare") for _ in range(2))
    build = live.folder("build", lambda folder: (folder / "main.py").write_text("print(1)"))
    copy = Instances(build, live).pristine()
    ending.write("result", b"")
    ending.trim()
    assert (copy / "main.py").read_text() == "print(1)"
