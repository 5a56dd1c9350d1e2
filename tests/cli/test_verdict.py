"""What a replay says of itself: `--strict`, `--truth`, and what made its output."""

import json
from dataclasses import replace

import numpy as np
import pytest
import yaml

from bags import FRAMES, delayed, image, on, payloads, pixels, read, stamp, write

TRUTH = "/truth/depth"


@pytest.fixture
def edited(scene_bag, tmp_path):
    """The scene, with `change` applied to the entries of `topic` in the frames `which`."""

    def edit(topic, change, which=range(FRAMES)):
        entries = read(scene_bag)
        places = [place for place, entry in enumerate(entries) if entry.topic == topic]
        for frame in which:
            entries[places[frame]] = change(entries[places[frame]])
        return write(tmp_path / "in", filter(None, entries))

    return edit


def repainted(paint, encoding):
    return lambda e: e._replace(message=image(stamp(e.message), paint(pixels(e.message)), encoding))


def test_a_healthy_bag_passes_strictly_and_needs_no_output(parallax, scene_bag, tmp_path):
    done = parallax("replay", scene_bag, "--strict", "-pmax_rate:=5", cwd=tmp_path)
    assert done.stdout.splitlines()[-1].split() == ["verdict", "passed"]
    assert not list(tmp_path.iterdir())
    assert "--out" in parallax("replay", scene_bag, status=2).stderr


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda _: None, "images without a partner: 1"),
        (repainted(np.zeros_like, "rgb8"), "`no_depth`"),
        (lambda e: e._replace(message=replace(e.message, encoding="what")), "failed frames: 1"),
        (lambda e: e._replace(message=(e.message.__msgtype__, b"?")), "corrupt messages: 1"),
    ],
)
def test_one_bad_frame_fails_only_a_strict_replay(replay, edited, tmp_path, change, fault):
    bag = edited("/right/image_rect", change, which=[3])
    lenient, strict = replay(bag), replay(bag, "--strict", status=1)
    assert (lenient["passed"], strict["passed"]) == (True, False)
    assert lenient["faults"] == strict["faults"] and fault in " ".join(strict["faults"])
    assert len(on(read(tmp_path / "out"), "/depth/image")) == strict["processed"] >= FRAMES - 1


def test_a_misspelt_parameter_fails_a_strict_replay(replay, scene_bag, tmp_path):
    (file := tmp_path / "params.yaml").write_text("/**: {ros__parameters: {prest: fast}}")
    summary = replay(scene_bag, "--strict", "--params-file", file, "--log-level=error", status=1)
    assert "preset" in summary["diagnoses"][0]["message"]


@pytest.mark.parametrize("factor", [1, 2])
def test_the_score_is_numpys(replay, scene_bag, tmp_path, factor):
    score = replay(scene_bag, "--truth", "truth/depth", f"-pdownsample:={factor}")["truth"]
    truth = np.array([pixels(one) for one in on(read(scene_bag), TRUTH)], float)
    depth = np.array([pixels(one) for one in on(read(tmp_path / "out"), "/depth/image")], float)
    depth = depth.repeat(factor, axis=1).repeat(factor, axis=2)
    both = np.isfinite(truth) & np.isfinite(depth)
    metres = np.abs(depth[both] - truth[both])
    percent = 100 * metres / truth[both]
    assert score == {
        "frames": FRAMES,
        "frames_without_truth": 0,
        "coverage_percent": pytest.approx(100 * both.sum() / np.isfinite(truth).sum()),
        "wrong_percent": pytest.approx(100 * np.mean(percent > 10), abs=1e-3),
        "median_error_percent": pytest.approx(np.median(percent), abs=2e-3),
        "mean_error_percent": pytest.approx(percent.mean(), rel=1e-4),
        "mean_error_metres": pytest.approx(metres.mean(), rel=1e-4),
        "rms_error_metres": pytest.approx(np.sqrt(np.mean(metres**2)), rel=1e-4),
    }


@pytest.mark.parametrize(
    ("limit", "worse"),
    [
        ("--min-coverage=85", "-pmax_depth:=3"),
        ("--max-wrong=5%", "-pbaseline:=0.14"),
        ("--max-error=2", "-pbaseline:=0.125"),
    ],
)
def test_a_limit_tells_worse_from_different(replay, scene_bag, limit, worse):
    replay(scene_bag, "--truth", TRUTH, limit, "-pmin_confidence:=0.7")
    summary = replay(scene_bag, "--truth", TRUTH, limit, worse, status=1)
    assert summary["failure"].startswith(limit.split("=")[0])


@pytest.mark.parametrize("late", [-4_000_000, 4_000_000])
def test_millimetres_of_a_nearby_stamp_are_a_truth_too(replay, edited, scene_bag, late):
    convert = repainted(lambda z: np.where(z < 60, z * 1000 + 0.5, 0).astype(np.uint16), "16UC1")
    bag = edited(TRUTH, lambda entry: delayed(convert(entry), late))
    score, exact = (replay(one, "--truth", TRUTH)["truth"] for one in (bag, scene_bag))
    assert score["frames"] == FRAMES
    assert score["median_error_percent"] == pytest.approx(exact["median_error_percent"], abs=0.02)


def test_a_failed_frame_lowers_the_coverage(replay, edited, scene_bag):
    spoil = repainted(lambda rgb: rgb[:-1], "rgb8")
    bag = edited("/right/image_rect", spoil, which=range(FRAMES // 2, FRAMES))
    score, whole = (replay(one, "--truth", TRUTH)["truth"] for one in (bag, scene_bag))
    assert score["coverage_percent"] == pytest.approx(whole["coverage_percent"] / 2, abs=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda entry: delayed(entry, 30_000_000), "no frame has a true depth"),
        (repainted(lambda z: z[:200], "32FC1"), "320x200, but the depth is 320x240"),
        (repainted(lambda z: np.ones(z.shape, np.uint8), "mono8"), "mono8, not 32FC1"),
    ],
)
def test_a_truth_that_does_not_fit_is_no_pass(parallax, edited, change, cause):
    assert cause in parallax("replay", edited(TRUTH, change), "--truth", TRUTH, status=1).stderr


def test_an_absent_truth_is_wrong_usage(parallax, scene_bag):
    assert TRUTH in parallax("replay", scene_bag, "--truth", "/depth", status=2).stderr


@pytest.mark.parametrize("name", ["first", "first.mcap"])
def test_an_output_says_what_made_it_and_that_repeats_it(parallax, scene_bag, tmp_path, name):
    first, second, file = tmp_path / name, tmp_path / "second", tmp_path / "params.yaml"
    flags = "-ppreset:=fast", "-pmin_confidence:=0.9", "-pframe_id:=a: #b", "--json"
    summary = json.loads(parallax("replay", scene_bag, "--out", first, *flags).stdout)
    made_by = json.loads(parallax("info", first, "--json").stdout)["made_by"]
    assert made_by == {key: summary[key] for key in ("version", "device", "parameters")}
    assert made_by["version"] == parallax("--version").stdout.split()[1]
    assert made_by["parameters"]["frame_id"] == "a: #b" and made_by["device"]

    file.write_text(parallax("info", first).stdout)
    parallax("replay", scene_bag, "--out", second, "--params-file", file, "--strict")
    parallax("compare", first, second)
    (metadata,) = yaml.safe_load((second / "metadata.yaml").read_text()).values()
    stored = yaml.safe_load(metadata["custom_data"]["parallax_parameters"])
    assert stored["/**"]["ros__parameters"] == made_by["parameters"]

    parallax("replay", scene_bag, "--out", second, "--force", "-ppreset:=fast")
    report = parallax("compare", first, second, status=1).stdout
    assert "`min_confidence` is 0.9 in A, and 0.78 in B" in report and "`preset`" not in report


def test_compression_changes_no_message(replay, scene_bag, tmp_path):
    runs = []
    for flags in [], ["--compress=false"]:
        replay(scene_bag, *flags)
        runs.append((payloads(tmp_path / "out"), (tmp_path / "out/out_0.mcap").stat().st_size))
    assert runs[0][0] == runs[1][0] and 3 * runs[0][1] < runs[1][1]
