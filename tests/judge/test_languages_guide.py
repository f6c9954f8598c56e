import re
from pathlib import Path

import msgspec

from pytest_veris.judge.build.languages import PLACEHOLDERS, Language, Languages

GUIDE = (Path(__file__).parents[2] / "docs/languages.md").read_text("utf-8")


def test_the_guide_is_complete(tmp_path):
    keys = {field.name for field in msgspec.structs.fields(Language)} - {"name"}
    names = [*keys, *(f"{{{name}}}" for name in PLACEHOLDERS), *(language.name for language in Languages())]
    assert [name for name in names if f"`{name}`" not in GUIDE] == []
    (tmp_path / "table.toml").write_text(re.search(r"^```toml\n(.*?)^```", GUIDE, re.DOTALL | re.MULTILINE)[1])
    assert Languages([tmp_path / "table.toml"]).named("ruby").extensions == [".rb"]
