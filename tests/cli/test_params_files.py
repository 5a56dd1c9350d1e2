"""A command reads a params file as its node would."""

from pathlib import Path

import cv2
import pytest
import yaml

from bags import write
from walls import distances, pair, recording

RELEASED = Path(__file__).parents[1] / "released/0.1/params.yaml"


@pytest.fixture
def params(tmp_path):
    def save(sections):
        path = tmp_path / "params.yaml"
        document = {key: {"ros__parameters": values} for key, values in sections.items()}
        path.write_text(yaml.safe_dump(document, sort_keys=False))
        return "--params-file", path

    return save


@pytest.fixture
def stereo(parallax, tmp_path):
    """Returns the log, and the disparity's file."""
    images = tmp_path / "left.png", tmp_path / "right.png"
    # The views do not match, so every penalty shows in the result.
    for path, pixels in zip(images, (pair(0)[0], pair(1)[1]), strict=True):
        cv2.imwrite(str(path), pixels)

    def run(*flags):
        log = parallax(
            "stereo", *images, "--out", tmp_path / "result", "-pmin_confidence:=0", *flags
        ).stderr
        return log, (tmp_path / "result/disparity.pfm").read_bytes()

    return run


def warnings(log):
    return [line for line in log.splitlines() if "WARN" in line and "OpenCL GPU" not in line]


@pytest.mark.parametrize(
    ("sections", "flags", "metres"),
    [
        ({"camera_driver": 75.0}, [], 2.5),
        ({"/front/camera": 75.0, "/camera/**": 75.0, "/rear/stereo": 75.0}, [], 2.5),
        ({"stereo": 0.2, "camera_driver": 75.0}, [], 5.0),
        ({"/front/stereo": 0.2, "/rear/stereo": 75.0}, [], 5.0),
        ({"/front/*": 0.2}, [], 5.0),
        ({"/stereo": 0.2}, [], 5.0),
        ({"disparity_node": 0.2}, [], 5.0),
        ({"/front/stereo": 75.0, "/matcher": 0.2}, ["--node", "matcher"], 5.0),
    ],
)
def test_only_the_nodes_own_sections_count(parallax, params, tmp_path, sections, flags, metres):
    bag = write(tmp_path / "in", recording(1, "/front"))
    file = params({key: {"baseline": value} for key, value in sections.items()})
    parallax("replay", bag, "--out", tmp_path / "out", *file, *flags)
    assert distances(tmp_path / "out", "/front/depth/image") == {0: metres}


def test_each_command_takes_its_own_nodes_section(parallax, params):
    file = params({"stereo": {"preset": "fast"}, "flow": {"preset": "accurate"}})
    for pipeline, preset in ("stereo", "fast"), ("flow", "accurate"):
        flags = ["--size=64x32", "--frames=1", "-pdevice:=reference", "--json"]
        assert preset in parallax("bench", pipeline, *file, *flags).stdout


def test_upstreams_parameters_get_the_same_remarks_everywhere(parallax, params, stereo, tmp_path):
    values = {"P1": 100.0, "stereo_algorithm": 0, "speckle_range": 16, "queue_size": 9}
    file = params({"disparity_node": values})
    bag = write(tmp_path / "in", recording(1))
    replayed = warnings(parallax("replay", bag, "--out", tmp_path / "out", *file).stderr)
    assert warnings(stereo(*file)[0]) == replayed and len(replayed) == 2


@pytest.fixture
def dump():
    values = yaml.safe_load(RELEASED.read_text())["stereo"]["ros__parameters"]
    policies = {"depth": 5, "reliability": "best_effort"}
    return values | {"qos_overrides": {"/left/image_rect": {"subscription": policies}}}


def test_a_dump_draws_no_warning_and_leaves_the_preset_its_say(
    parallax, params, stereo, dump, tmp_path
):
    file = params({"/stereo": dump})
    bag = write(tmp_path / "in", recording(1))
    assert warnings(parallax("replay", bag, "--out", tmp_path / "out", *file).stderr) == []
    # These three were 0.1's defaults, and so stay as they were stored.
    stored = "-psgm_p1:=24", "-psgm_p1_ground:=8", "-pdisparity_range:=64"
    fast = *stored, "-ppreset:=fast"
    assert stereo(*file, "-ppreset:=fast")[1] == stereo(*fast)[1] != stereo(*file)[1]
    tuned = params({"/stereo": dump | {"sgm_p1": 9}})
    assert stereo(*tuned, "-ppreset:=fast")[1] == stereo(*fast, "-p", "sgm_p1:=9")[1]


def test_a_dump_whose_preset_was_edited_says_what_overrides_it(params, stereo, dump):
    warning, *_ = warnings(stereo(*params({"/stereo": dump | {"flow_preset": "fast"}}))[0])
    assert "`balanced`" in warning and "flow_skip_levels" in warning
