"""Holds the source to the layers in docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_module_imports_only_from_the_rows_below_its_own():
    section = (ROOT / "docs/architecture.md").read_text().split("## Modules")[1].split("##")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.M)
    depth = {name: row for row, cell in enumerate(rows) for name in re.findall(r"`(\w+)/`", cell)}
    assert set(depth) == {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}

    for path in (ROOT / "src").glob("*/**/*.rs"):
        module, *rest = path.relative_to(ROOT / "src").with_suffix("").parts
        if not {"tests", "testing", "properties"} & set(rest):
            source = path.read_text().split("#[cfg(test)]\nmod tests {")[0]
            for used in set(re.findall(r"\bcrate::(\w+)", source)) - {module}:
                assert depth[used] > depth[module], f"{path} imports {used}"
