"""No frame and no device is trusted without proof."""

import json
import os
import shutil

import cv2
import numpy as np
import pytest

import bags

SMALL = ["-pwidth:=160", "-pheight:=96"]


@pytest.fixture(scope="module")
def bags_by_sensor(parallax, tmp_path_factory):
    folder = tmp_path_factory.mktemp("devices")
    parallax("scene", "--out", folder / "stereo", "--frames", 2, *SMALL)
    parallax("scene", "--out", folder / "tof", "--frames", 2, "-psensor:=tof")
    return folder


WITH_CLOUD = ["--outputs", "depth/image,points2"]


def codes(done):
    return [found["code"] for found in json.loads(done.stdout)["diagnoses"]]


@pytest.mark.parametrize("fault", ["skipped_launch", "short_launch"])
@pytest.mark.parametrize(
    ("sensor", "options"),
    [
        ("stereo", ["-prectify:=true", "--outputs", "disparity,depth/image_raw,points2"]),
        ("stereo", ["-pdevice_profile:=integrated", "-pdownsample:=2", *WITH_CLOUD]),
        ("tof", WITH_CLOUD),
    ],
)
def test_no_launch_is_lost_unnoticed(
    parallax, bags_by_sensor, faults, tmp_path, sensor, options, fault
):
    """Each launch of both frames in turn. Replay then tries the frame again."""
    replay = ["replay", bags_by_sensor / sensor, "--out", tmp_path / "out", "--force", "--json"]
    parallax(*replay, *options)
    sound = bags.payloads(tmp_path / "out")
    for position in range(100):
        (faults / fault).write_text(f"once {position}")
        done = parallax(*replay, *options)
        if (faults / fault).exists():
            break
        assert "device_failed" in codes(done) and "work-groups of" in done.stdout, position
        assert bags.payloads(tmp_path / "out") == sound, position
    assert 8 <= position < 99


@pytest.fixture
def new_cache(parallax, tmp_path, monkeypatch):
    """A cache that knows of no check. PoCL keeps its own, so that building stays quick."""
    own = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.join(own, "pocl/kcache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    return tmp_path / "cache"


def test_the_first_check_says_nothing_of_its_own_images(parallax, scene_bag, new_cache):
    log = parallax("replay", scene_bag, "--strict").stderr
    assert "against the reference" in log and "taking the images" not in log


def test_a_device_that_runs_nothing_gives_nothing(
    parallax, bags_by_sensor, faults, new_cache, tmp_path
):
    replay = ["replay", bags_by_sensor / "stereo", "--out", tmp_path / "out"]
    for is_known in (False, True):
        (faults / "skipped_launch").write_text("always 0")
        error = parallax(*replay, status=1).stderr
        assert "finished 0 of the" in error and ("keeps failing" in error) == is_known
        assert not (tmp_path / "out").exists()
        # The fault is not held against the device.
        (faults / "skipped_launch").unlink()
        parallax(*replay)
        shutil.rmtree(tmp_path / "out")


@pytest.fixture
def blur(parallax, tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (16, 24), np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), image)
    return lambda *words, **options: parallax(
        "filter", tmp_path / "in.png", tmp_path / "out.png", *words, **options
    )


def test_a_device_that_computes_wrongly_is_refused_until_it_is_checked_again(
    parallax, bags_by_sensor, faults, new_cache, tmp_path
):
    replay = ["replay", bags_by_sensor / "stereo", "--out", tmp_path / "out"]
    (faults / "wrong_input").write_text("once 0")
    for _ in range(2):
        error = parallax(*replay, status=1).stderr
        assert "computes wrongly" in error and "differ from the reference's" in error
        assert "devices --check" in error and not (faults / "wrong_input").exists()
    assert "<- auto" not in parallax("devices", status=1).stdout

    report = parallax("devices", "--check").stdout
    assert "FAILED" not in report and report.startswith("parallax 0.")
    for pipeline in ("stereo", "flow", "filter", "tof"):
        assert f"ok      {pipeline}, " in report and f"time    {pipeline}, " in report
    assert "checking" not in parallax(*replay).stderr


def test_auto_takes_the_next_device_and_says_so(parallax, faults, new_cache, blur, monkeypatch):
    monkeypatch.setenv("POCL_DEVICES", "pthread basic")
    (faults / "wrong_input").write_text("once 0")
    pair = ["bench", "--size", "64x32", "--frames", 1, "--json"]
    for _ in range(2):
        done = parallax(*pair)
        assert "is refused, so 1: " in done.stderr and "computes wrongly" in done.stderr
        assert f"1: {json.loads(done.stdout)['device']} " in done.stderr
    assert "computes wrongly" in parallax(*pair, "-pdevice:=0", status=1).stderr
    # Each pipeline has a check of its own.
    assert "checking" in blur("-pdevice:=0").stderr
    assert "checking" not in blur("-pdevice:=0").stderr


def test_the_check_fails_if_the_first_choice_does(parallax, faults, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    (faults / "skipped_launch").write_text("always 0")
    done = parallax("devices", "--check", status=1)
    assert "FAILED  tof" in done.stdout and "ok " not in done.stdout
    assert "failed its check" in done.stderr


def test_a_gpus_work_is_submitted_in_parts_and_timed_only_for_stats(
    parallax, faults, tmp_path, monkeypatch
):
    parallax("scene", "--out", tmp_path / "bag", "--frames", 1)
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "2")

    def calls(name, *options):
        monkeypatch.setenv("WAITS", str(tmp_path / f"{name}.log"))
        parallax("replay", tmp_path / "bag", "--out", tmp_path / name, *options)
        return (tmp_path / f"{name}.log").read_text().split()

    assert not {"clFlush", "clCreateCommandQueue"} & set(calls("whole"))
    assert calls("cut", "-pdevice_profile:=integrated").count("clFlush") >= 7
    assert bags.payloads(tmp_path / "cut") == bags.payloads(tmp_path / "whole")
    assert "clCreateCommandQueue" in calls("timed", "--outputs", "stats")


def test_a_driver_that_keeps_no_times_loses_no_frame(parallax, bags_by_sensor, faults, tmp_path):
    (faults / "clGetEventProfilingInfo").write_text("once 0")
    replay = ["replay", bags_by_sensor / "stereo", "--out", tmp_path / "out", "--json"]
    assert "device_failed" not in codes(parallax(*replay, "--outputs", "stats,disparity"))
    assert not (faults / "clGetEventProfilingInfo").exists()


def test_what_needs_cuda_says_so_where_there_is_none(parallax, blur):
    if "CUDA)" in parallax("devices").stdout:
        pytest.skip("this machine has CUDA")
    assert "no CUDA device: " in blur("-pdevice:=cuda", status=1).stderr
    assert "device:=cuda" in blur("-pmax_compute_units:=1", status=1).stderr
