"""Params files that were stored with a release still load whole."""

import pytest
import yaml

from harness import ROOT

FILES = sorted(ROOT.glob("tests/released/*/params.yaml"))


@pytest.mark.parametrize("file", FILES, ids=lambda path: path.parent.name)
def test_every_stored_parameter_keeps_its_value(connect, file):
    for name, section in yaml.safe_load(file.read_text()).items():
        stored = section["ros__parameters"]
        node = connect().start(f"{name}_node", "--params-file", file)
        assert node.get(*stored) == list(stored.values())
        assert node.stop() == 0
