"""Bags that were stored with a release still open whole. Nothing in tests/released may change."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

import bags

RELEASED = Path(__file__).parents[1] / "released"
BAGS, OUTPUTS = (sorted(RELEASED.glob(f"*/{name}")) for name in ("bag", "output"))


@pytest.mark.parametrize("bag", BAGS, ids=lambda path: path.parent.name)
def test_a_stored_bag_reads_the_same_with_todays_messages(parallax, bag, tmp_path):
    with AnyReader([bag]) as reader:
        for connection, _, cdr in reader.messages():
            kind = connection.msgtype
            stored, today = reader.deserialize(cdr, kind), bags.TYPES.deserialize_cdr(cdr, kind)
            fields = asdict(today)
            np.testing.assert_equal({name: fields[name] for name in asdict(stored)}, asdict(stored))
            assert bytes(bags.TYPES.serialize_cdr(today, kind)) == bytes(cdr)
    done = parallax("replay", bag, "--out", tmp_path / "out", "--json", "-p", "device:=reference")
    assert json.loads(done.stdout)["processed"] == 1


@pytest.mark.parametrize("bag", OUTPUTS, ids=lambda path: path.parent.name)
def test_a_stored_output_still_says_what_made_it(parallax, scene_bag, bag, tmp_path):
    made_by = json.loads(parallax("info", bag, "--json").stdout)["made_by"]
    assert made_by["version"].startswith(bag.parent.name)
    assert made_by["parameters"]["preset"] == "fast"
    (file := tmp_path / "params.yaml").write_text(parallax("info", bag).stdout)
    parallax("replay", scene_bag, "--params-file", file, "--strict")
    parallax("compare", bag, bag)
