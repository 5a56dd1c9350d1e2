"""The floor in a replay: of the rendered yard, and of public recordings."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bags import SECOND, TYPES, Entry, header, image, on, read, stamp, write

TOPICS = "floor/scan,floor/free_space,floor/obstacles"


@pytest.fixture
def replay(parallax, tmp_path):
    """Returns the summary and the output's entries."""

    def run(bag, *flags, out="out"):
        flags = "--out", tmp_path / out, "--force", "--outputs", TOPICS, "--json", *flags
        return json.loads(parallax("replay", bag, *flags).stdout), read(tmp_path / out)

    return run


@pytest.fixture(scope="module")
def yard(parallax, tmp_path_factory):
    """Half a lap, in which the person walks from 2.2 to 7 m."""
    bag = tmp_path_factory.mktemp("yard") / "bag"
    parallax("scene", "--out", bag, "--frames", 5, "-pmotion:=walk", "-prate:=1", "-pheight:=400")
    return bag


def ahead(scan, degrees):
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    return scan.ranges[np.abs(angles) <= np.radians(degrees)]


def matrix(transform):
    pose, q, t = np.eye(4), transform.rotation, transform.translation
    pose[:3] = np.c_[Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), [t.x, t.y, t.z]]
    return pose


def calibrated(pairs, focal, centre, baseline):
    """Rectified grey pairs, with their camera_info."""
    entries, roi = [], TYPES.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    k = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
    for time, pair in zip(range(SECOND, 2 * SECOND, SECOND // 10), pairs, strict=False):
        for side, grey, offset in zip(("left", "right"), pair, (0, -baseline), strict=True):
            matrices = k.ravel(), np.eye(3).ravel(), np.c_[k, [focal * offset, 0, 0]].ravel()
            fields = header(time), *grey.shape, "plumb_bob", np.zeros(5), *matrices, 0, 0, roi
            info = TYPES.types["sensor_msgs/msg/CameraInfo"](*fields)
            entries.append(Entry(f"/{side}/camera_info", time, info))
            entries.append(Entry(f"/{side}/image_rect", time, image(time, grey, "mono8")))
    return entries


def test_the_level_frame_lies_on_the_floor_and_the_person_leaves_the_way_free(replay, yard):
    summary, entries = replay(yard)
    assert summary["diagnoses"] == []
    assert summary["camera_height"]["median"] == pytest.approx(0.8, abs=0.01)
    poses = {
        (stamp(one), one.child_frame_id): matrix(one.transform)
        for message in on(entries, "/tf")
        for one in message.transforms
    }
    scans, free = on(entries, "/floor/scan"), on(entries, "/floor/free_space")
    for scan in scans:
        camera, level = (poses[stamp(scan), f"left_camera_optical{end}"] for end in ("", "_floor"))
        np.testing.assert_allclose(camera @ level, np.eye(4), atol=0.01)
    assert ahead(scans[0], 8).min() == pytest.approx(2.1, abs=0.1)
    assert np.isposinf(ahead(scans[-1], 5)).all() and ahead(free[-1], 5).min() > 4


def test_tf_that_puts_the_floor_elsewhere_is_reported_and_clears_nothing(replay, yard, tmp_path):
    def raised(entry):
        if entry.topic != "/tf":
            return entry
        (one,) = entry.message.transforms
        one.header.frame_id = "base_footprint"
        one.transform.translation.z += 0.3
        return entry._replace(message=replace(entry.message, transforms=[one]))

    summary, entries = replay(write(tmp_path / "in", map(raised, read(yard))))
    (finding,) = summary["diagnoses"]
    assert finding["code"] == "no_floor" and "where TF puts it" in finding["message"]
    assert all(free.ranges.max() == free.range_min for free in on(entries, "/floor/free_space"))


def test_a_comparison_measures_how_far_scans_differ(replay, parallax, yard, tmp_path):
    replay(yard, out="a")
    replay(yard, "-pdevice:=reference", "--duration", 0.5, out="b")
    replay(yard, "--duration", 0.5, out="c")
    parallax("compare", tmp_path / "b", tmp_path / "c")
    replay(yard, "-pmax_step:=0.08", out="b")
    report = parallax("compare", tmp_path / "a", tmp_path / "b", status=1).stdout
    assert "/floor/scan" in report and "the bytes differ" not in report


def test_eurocs_floor_is_found_and_free_up_to_its_mattress(replay, data, tmp_path):
    summary, entries = replay(data("raw/euroc-v101"), "--duration", 0.125)
    assert summary["diagnoses"] == []
    assert summary["camera_height"]["max"] - summary["camera_height"]["min"] < 0.01
    assert summary["camera_pitch"]["median"] == pytest.approx(22, abs=1)
    scan, free = (ahead(on(entries, f"/floor/{name}")[-1], 5) for name in ("scan", "free_space"))
    assert (scan > 2.1).all() and (scan < 2.5).all() and np.median(scan - free) < 0.15


@pytest.mark.parametrize("name", ["000005", "000016", "000029", "000155"])
def test_kittis_road_is_where_its_makers_put_it(replay, data, tmp_path, name):
    folder = data(f"stereo/kitti-{name}")
    pair = [cv2.imread(folder / f"{side}.png", cv2.IMREAD_GRAYSCALE) for side in ("left", "right")]
    bag = write(tmp_path / "in", calibrated([pair], 721.5, (609.6, 172.9), 0.537))
    summary, entries = replay(bag)
    assert summary["camera_height"]["median"] == pytest.approx(1.65, abs=0.05)
    assert summary["camera_pitch"]["median"] == pytest.approx(0, abs=1)
    assert np.isposinf(ahead(on(entries, "/floor/scan")[0], 5)).all()


def test_s3es_playground_is_found_and_its_goal_is_the_only_obstacle(replay, data, tmp_path):
    recorded = read(data("bags/v9-sqlite3-s3e-stereo"))
    sides = [on(recorded, f"/Alpha/{side}_camera/compressed") for side in ("left", "right")]
    pairs = [[cv2.imdecode(one.data, 0) for one in pair] for pair in zip(*sides, strict=True)]
    # The bag has no calibration, so these are nominal.
    bag = write(tmp_path / "in", calibrated(pairs, 1175.0, (611.5, 511.5), 0.36))
    summary, entries = replay(bag)
    assert summary["camera_height"]["median"] == pytest.approx(0.68, abs=0.03)
    points = on(entries, "/floor/obstacles")[-1].data.view(np.float32).reshape(-1, 3)
    assert len(points) > 100 and (points[:, :2] > [5.4, 0.5]).all()
