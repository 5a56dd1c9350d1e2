"""Holds the source to the structure in docs/architecture.md."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

from imports import Crate

ROOT = Path(__file__).parents[2]


def test_a_module_imports_only_from_the_rows_below_its_own():
    section = (ROOT / "docs/architecture.md").read_text().split("## Modules")[1].split("##")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.M)
    depth = {name: row for row, cell in enumerate(rows) for name in re.findall(r"`(\w+)/`", cell)}
    assert set(depth) == {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}

    for path in (ROOT / "src").glob("*/**/*.rs"):
        module, *rest = path.relative_to(ROOT / "src").with_suffix("").parts
        if not {"tests", "testing", "properties", "synthetic"} & set(rest):
            source = path.read_text().split("#[cfg(test)]\nmod tests {")[0]
            for used in set(re.findall(r"\bcrate::(\w+)", source)) - {module}:
                assert depth[used] > depth[module], f"{path} imports {used}"


def in_order_of_imports(source):
    crate = Crate(source)
    return list(TopologicalSorter({m: crate.imports(m) for m in crate.files}).static_order())


def test_no_files_import_each_other_in_a_circle():
    order = in_order_of_imports(ROOT / "src")
    assert order.index(("gpu", "frame")) < order.index(("stereo", "pipeline"))


def test_a_circle_is_found_through_a_module_that_passes_a_name_on(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::A;\n")
    (tmp_path / "a.rs").write_text("pub struct A(super::b::B);\n")
    (tmp_path / "b.rs").write_text("use crate::{A};\npub struct B(Box<A>);\n")
    with pytest.raises(CycleError):
        in_order_of_imports(tmp_path)


def test_a_stereo_stage_has_one_name_in_kernel_launcher_and_reference():
    kernels, launchers, references = (
        {path.stem for path in (ROOT / folder).iterdir()}
        for folder in ("kernels/stereo", "src/stereo/device", "src/stereo/reference")
    )
    stages = launchers - {"mod", "planes"}
    assert kernels - {"common", "window", "byte_vectors", "mean_features"} == stages
    assert references - {"mod", "window"} == stages
