"""The faults that users meet, each against the running stereo node."""

import array
import os
import re

import numpy as np
import pytest
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from harness import BEST_EFFORT, ERROR, LATCHED, OK, WARN, nanos
from sensors import MILLISECOND, Rig, assert_distance, header, inner, pixels, points, wall


def set_right_p(index, value):
    def tamper(messages):
        messages["right/camera_info"].p[index] = value

    return tamper


def test_free_running_cameras_are_diagnosed_and_the_advice_works(ros):
    node = ros.start("stereo_node")
    depths = ros.listen("depth/image")
    rig = Rig(ros, skew=3 * MILLISECOND)
    status = node.diagnosed(ERROR, "3.000 ms", "approximate_sync:=true", meanwhile=rig)

    assert not depths
    for topic in ("left/image_rect", "right/image_rect", "left/camera_info", "right/camera_info"):
        assert re.search(f"{ros.namespace}/{topic}: [1-9]", status.message)
    tolerance = float(re.search(r"tolerance_seconds:=([\d.]+)", status.message)[1])
    assert not node.set(approximate_sync=True, approximate_sync_tolerance_seconds=tolerance)
    depth, stats = ros.exchange(rig, "depth/image", "stats")
    assert_distance(depth, 2.0)
    assert stats.skew_ms == pytest.approx(3)
    node.status(lambda status: status.level == OK, rig)


@pytest.mark.parametrize("stamp", [0, 77 * 10**9])
def test_camera_info_needs_no_fitting_stamp(ros, stamp):
    def restamp(messages):
        for side in Rig.sides:
            messages[f"{side}/camera_info"].header = header(stamp)

    ros.start("stereo_node")
    assert_distance(ros.exchange(Rig(ros, tamper=restamp), "depth/image"), 2.0)


def test_camera_info_that_was_latched_long_ago_is_found(ros):
    def without_info(messages):
        for side in Rig.sides:
            del messages[f"{side}/camera_info"]

    rig = Rig(ros, tamper=without_info)
    for side, name in enumerate(Rig.sides):
        ros.advertise(f"{name}/camera_info", CameraInfo, LATCHED).publish(rig.info(side))
    ros.start("stereo_node")
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)


def best_effort_rig(ros):
    for side in Rig.sides:
        ros.advertise(f"{side}/image_rect", Image, BEST_EFFORT)
        ros.advertise(f"{side}/camera_info", CameraInfo, BEST_EFFORT)
    return Rig(ros)


def test_a_best_effort_camera_reaches_a_reliable_viewer(ros):
    ros.start("stereo_node")
    assert_distance(ros.exchange(best_effort_rig(ros), "depth/image"), 2.0)


def test_an_incompatible_override_names_the_topic_and_the_policy(ros):
    left, disparity = f"{ros.namespace}/left/image_rect", f"{ros.namespace}/disparity"
    overrides = {
        f"qos_overrides.{left}.subscription.reliability": "reliable",
        f"qos_overrides.{disparity}.publisher.reliability": "best_effort",
    }
    node = ros.start("stereo_node", **overrides)
    ros.listen("depth/image")
    rig = best_effort_rig(ros)
    status = node.diagnosed(ERROR, left, "reliability", "best_effort", meanwhile=rig)
    node.logged("WARN", disparity, "reliability", "incompatible")
    node.stop()

    ros.start("stereo_node", "-p", re.search(r"set (qos_overrides\S+)", status.message)[1])
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)


def test_a_topic_of_another_type_is_named(ros):
    node = ros.start("stereo_node", "-r", "left/image_rect:=left/jpeg")
    ros.advertise("left/jpeg", CompressedImage)
    ros.listen("depth/image")
    node.diagnosed(ERROR, f"{ros.namespace}/left/jpeg", "sensor_msgs/msg/CompressedImage")
    node.stop()

    ros.start("stereo_node", "-r", "left/image_rect:=a/image_rect")
    assert_distance(ros.exchange(Rig(ros, sides=("a", "right")), "depth/image"), 2.0)


def test_a_silent_camera_is_named(ros):
    node = ros.start("stereo_node")
    ros.listen("depth/image")
    rig = Rig(ros, tamper=lambda messages: messages.pop("right/image_rect"))
    node.diagnosed(ERROR, f"no message arrives on {ros.namespace}/right/image_rect", meanwhile=rig)


def test_a_reversed_baseline_gives_no_depth_and_both_fixes(ros):
    node = ros.start("stereo_node")
    outputs = [ros.listen(topic) for topic in ("depth/image", "points2", "disparity")]
    rig = Rig(ros, tamper=set_right_p(3, 24.0))
    node.diagnosed(ERROR, "P[3] is 24", "swapped", "opposite sign", "`baseline`", meanwhile=rig)

    assert not any(outputs)
    assert not node.set(baseline=0.12)
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)


def test_a_missing_baseline_comes_from_a_camera_info_or_a_parameter(ros):
    node = ros.start("stereo_node")
    outputs = [ros.listen(topic) for topic in ("depth/image", "points2")]
    rig = Rig(ros, baseline=0.0)
    node.diagnosed(ERROR, "right/camera_info", "baseline is missing", meanwhile=rig)

    assert not any(outputs)
    rig.baseline = 0.12
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)
    rig.baseline = 0.0
    assert not node.set(baseline=0.24)
    assert_distance(ros.exchange(rig, "depth/image"), 4.0)


def test_an_uncalibrated_camera_gets_one_error(ros):
    def zero(messages):
        info = messages["left/camera_info"]
        info.k[:] = info.p[:] = 0

    node = ros.start("stereo_node")
    depths = ros.listen("depth/image")
    rig = Rig(ros, tamper=zero)
    for _ in range(2):
        node.diagnosed(ERROR, f"{ros.namespace}/left/camera_info", "uncalibrated", meanwhile=rig)

    assert not depths
    assert node.log.count("uncalibrated") == 1
    rig.tamper = None
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)


def test_a_baseline_in_millimetres_gives_no_depth(ros):
    node = ros.start("stereo_node")
    depths = ros.listen("depth/image")
    rig = Rig(ros, baseline=120.0)
    node.diagnosed(ERROR, "120", "implausible", "`baseline` to 0.1200", meanwhile=rig)

    assert not depths
    assert not node.set(baseline=0.12)
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)
    # The nearest depth is f x baseline / 63.
    node.logged("INFO", "baseline", "0.12", "0.38")


@pytest.mark.parametrize("verge", [-8.0, 5.5])
def test_a_verged_rig_has_its_offset_applied_once(ros, verge):
    ros.start("stereo_node")
    rig = Rig(ros, verge=verge)
    disparity, depth, cloud = ros.exchange(rig, "disparity", "depth/image", "points2")

    d = pixels(disparity.image)
    assert np.median(inner(d)) == pytest.approx(12 - verge, abs=0.1)
    assert (disparity.min_disparity, disparity.max_disparity) == (-verge, 63 - verge)
    assert np.isnan(pixels(depth)[d < disparity.min_disparity]).all()
    assert_distance(depth, rig.distance())
    assert np.nanmedian(points(cloud)[0][..., 2]) == pytest.approx(rig.distance(), rel=0.02)


def test_a_vertical_rig_is_matched_along_columns(ros):
    def turn(messages):
        p = messages["right/camera_info"].p
        p[3], p[7] = 0.0, p[3]

    ros.start("stereo_node")
    rig = Rig(ros, [side.transpose(1, 0, 2) for side in wall()], tamper=turn)
    depth = pixels(ros.exchange(rig, "depth/image"))
    assert depth.shape == (224, 128)
    assert np.mean(np.abs(inner(depth.T) - 2.0) < 0.06) > 0.95


def test_a_slow_matcher_takes_the_newest_pair_and_counts_the_rest(ros):
    ros.start("stereo_node", device="reference", disparity_range=256)
    topics = ("stats", "depth/image", "points2")
    rig = Rig(ros, [side[..., 1] for side in wall(12, 480, 240)])
    ros.exchange(rig, *topics)
    before = ros.step(rig, *topics)[0]
    after = ros.step(lambda: [rig() for _ in range(30)][-1], *topics)[0]

    processed = after.frames_processed - before.frames_processed
    dropped = after.frames_dropped - before.frames_dropped
    assert processed + dropped == 30
    assert dropped > processed
    for stats in ros.listen("stats")[-processed:]:
        assert ros.outputs(topics, nanos(stats))


def test_lost_images_are_counted_and_the_buffers_named(ros):
    def lose(messages):
        if rig.stamp // (50 * MILLISECOND) % 2:
            del messages["right/image_rect"]

    node = ros.start("stereo_node")
    stats = ros.listen("stats")
    rig = Rig(ros, tamper=lose)
    node.diagnosed(WARN, "no partner", "reliab", "buffers", meanwhile=rig)
    ros.wait(lambda: stats and stats[-1].unpaired_images >= 3, rig)


def test_a_jump_back_in_time_forgets_the_past(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    ros.exchange(rig, "depth/image", "flow")
    ros.publish({"left/image_rect": Image(header=header(rig.stamp + 10**9))})

    rig.stamp, rig.pair = 5 * 10**9, wall(24)
    (depth,) = ros.step(rig, "depth/image")
    assert_distance(depth, 1.0)
    first = rig.stamp
    ros.step(rig, "flow")
    assert not ros.outputs(["flow"], first)


@pytest.mark.parametrize(("sim_time", "clock"), [(True, False), (True, True), (False, True)])
def test_old_stamps_work_whatever_the_clock(ros, sim_time, clock):
    def tick(messages):
        if clock:
            messages["/clock"] = Clock(clock=header(rig.stamp).stamp)

    node = ros.start("stereo_node", use_sim_time=sim_time)
    rig = Rig(ros, stamp=3 * 10**9, tamper=tick)
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)
    # The watchdog goes on when sim time stands still.
    node.diagnosed(ERROR, "no message arrives")


def test_no_opencl_driver_says_what_is_missing(ros, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    node = ros.start("stereo_node")
    assert node.ended() == 1
    assert re.search("no OpenCL device: .*(ICD|driver)", node.log)


def test_a_device_is_never_swapped_in_silence(ros, monkeypatch):
    if not os.path.exists("/etc/OpenCL/vendors/pocl.icd"):
        pytest.skip("needs PoCL, as a machine with no GPU")
    monkeypatch.setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
    refused = ros.start("stereo_node", device="gpu")
    assert refused.ended() == 1
    assert re.search("no OpenCL device matches `gpu`; present: .+", refused.log)
    ros.start("stereo_node").logged("WARN", "no OpenCL GPU", "falling back")


def test_small_work_groups_give_the_same_bits(connect):
    def disparity(**parameters):
        ros = connect()
        ros.start("stereo_node", **parameters)
        return pixels(ros.exchange(Rig(ros), "disparity").image)

    small = disparity(device_profile="integrated", max_work_group=12)
    np.testing.assert_array_equal(small, disparity())
    assert np.median(small) == pytest.approx(12, abs=0.1)


def test_a_malformed_image_costs_one_frame(ros):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    ros.exchange(rig, "depth/image")
    for field, value, cause in [
        ("data", array.array("B", bytes(100)), "100"),
        ("encoding", "64FC4", "64FC4"),
        ("step", 7, "7"),
        ("height", 2**32 - 1, "4294967295"),
        ("width", 0, "empty"),
        ("width", 200, "200x128"),
    ]:
        rig.tamper = lambda messages, f=field, v=value: setattr(messages["right/image_rect"], f, v)
        bad = rig()
        node.logged("ERROR", f"{ros.namespace}/right/image_rect", cause)
        rig.tamper = None
        assert_distance(ros.exchange(rig, "depth/image"), 2.0)
        assert not ros.outputs(["depth/image"], bad)
