"""`parallax compare`, on bags with planted differences."""

import json
import os
from dataclasses import replace

import cv2
import numpy as np
import pytest

from bags import SECOND, TYPES, Entry, header, image, write


def depth(second, change=lambda depth: None):
    array = np.full((10, 20), 2.0, np.float32)
    array[0, :4] = np.nan
    change(array)
    return Entry("/cam/depth/image", second * SECOND, image(second * SECOND, array, "32FC1"))


def cloud(points):
    field = TYPES.types["sensor_msgs/msg/PointField"]
    fields = [field(name, 4 * place, 7, 1) for place, name in enumerate(["x", "y", "z", "rgb"])]
    data = np.array(points, np.float32).view(np.uint8).ravel()
    layout = 1, len(points), fields, False, 16, data.size, data, True
    return Entry("/points2", 0, TYPES.types["sensor_msgs/msg/PointCloud2"](header(0), *layout))


@pytest.fixture
def compare(parallax, tmp_path):
    """Compares two lists of entries, and returns the first topic's report."""
    folders = (tmp_path / str(number) for number in range(100))

    def run(a, b, *flags, status):
        bags = write(next(folders), a), write(next(folders), b, "SQLITE3")
        report = json.loads(parallax("compare", *bags, "--json", *flags, status=status).stdout)
        assert report["passed"] == (status == 0)
        return report["topics"][0]

    return run


def test_equal_bags_pass_whenever_they_were_recorded(compare):
    a = [depth(second) for second in range(3)]
    report = compare(a, [entry._replace(time=entry.time + 77) for entry in a], status=0)
    assert (report["frames"], report["max_difference"], report["worst"]) == (3, 0, [])


def test_missing_frames_are_named_even_in_a_loop(compare):
    laps = [depth(second % 3)._replace(time=second) for second in range(6)]
    a, b = laps[:5], laps[:4] + laps[5:]
    report = compare(a, b, status=1)
    assert (report["missing_in_a"], report["missing_in_b"]) == (["2.000000000"], ["1.000000000"])
    compare(a, b, "--max-missing", 2, status=0)


def test_differences_are_measured_ranked_and_drawn(compare, tmp_path):
    a = [depth(second) for second in range(3)]
    b = [
        depth(0, lambda depth: depth[5, :2].fill(2.25)),
        depth(1),
        depth(2, lambda depth: depth[9, 10:].fill(np.inf)),
    ]
    report = compare(a, b, "--out", tmp_path / "pictures", status=1)
    assert report["failures"] == ["--max-changed", "--max-difference"]
    assert (report["changed_percent"], report["outlier_percent"]) == (5, 1)
    assert report["max_difference"] == 0.25
    assert report["mean_difference"] == pytest.approx(0.5 / (3 * 196 - 10))
    assert [frame["stamp"] for frame in report["worst"]] == ["2.000000000", "0.000000000"]
    marked = cv2.imread(report["worst"][1]["picture"]).any(axis=2)
    assert np.argwhere(marked).tolist() == [[5, 0], [5, 1]]

    compare(a, b, "--max-changed", 5, "--max-difference", "depth/image=0.25", status=0)
    compare(a, b, "--max-changed", 5, "--max-outliers", 1, status=0)
    compare(a, b, "--max-changed", 4.9, "--max-difference", 0.25, status=1)
    compare(a, b, "--max-changed", 5, "--max-difference", 0.24, status=1)


def test_points_are_compared_by_distance_colour_and_number(compare):
    a = [cloud([[0, 0, 1, 0], [0, 0, 2, 0]])]
    assert compare(a, [cloud([[3, 4, 1, 0], [0, 0, 2, 0]])], status=1)["max_difference"] == 5
    assert compare(a, [cloud([[0, 0, 1, 1e-40], [0, 0, 2, 0]])], status=1)["changed_percent"] == 50
    assert compare(a, [cloud([[0, 0, 1, 0]])], status=1)["changed_percent"] == 50


def test_no_tolerance_excuses_another_size(compare):
    small = Entry("/cam/depth/image", 0, image(0, np.ones((2, 2), np.float32), "32FC1"))
    report = compare([depth(0)], [small], "--max-changed", 100, status=1)
    assert "20x10" in report["incomparable_cause"] and "2x2" in report["incomparable_cause"]


def test_a_gate_that_compares_nothing_does_not_pass(parallax, tmp_path):
    a, b = write(tmp_path / "a", [depth(0)]), write(tmp_path / "b", [depth(1)])
    assert "no frame in common" in parallax("compare", a, b, "--max-missing", 9, status=1).stderr
    assert "/cam/depth/image" in parallax("compare", a, a, "--topic", "dept", status=2).stderr


def test_a_topic_that_one_bag_lacks_fails_whatever_may_be_missing(compare):
    both, other = [depth(0)], depth(0)._replace(topic="/a/confidence")
    for a, b in ([*both, other], both), (both, [*both, other]):
        assert compare(a, b, "--max-missing", 99, status=1)["failures"] == ["no frame in common"]
    assert compare([depth(0)], [depth(1)], "--max-missing", 9, status=1)["frames"] == 0


def test_clouds_of_different_lengths_are_judged_by_their_points(compare):
    points = np.random.default_rng(0).uniform(1, 2, (200, 4)) * [1, 1, 1, 0]
    a, tolerance = [cloud(points)], ("--max-changed", 5)
    assert compare(a, [cloud(points[3:])], *tolerance, status=0)["changed_percent"] == 1.5
    assert compare(a, [cloud(2 * points[3:])], *tolerance, status=1)["changed_percent"] == 100
    moved = [cloud(points[3:] + np.array([0.001, 0, 0, 0]))]
    compare(a, moved, *tolerance, status=1)
    report = compare(a, moved, *tolerance, "--max-difference", 0.002, status=0)
    assert report["max_difference"] == pytest.approx(0.001, rel=0.01)


def message(kind, *fields):
    return TYPES.types[kind](*fields)


def compressed(level, text="png", extension=".png"):
    data = cv2.imencode(extension, np.full((8, 8), level, np.uint8))[1]
    return message("sensor_msgs/msg/CompressedImage", header(0), text, data)


def nv12(chroma):
    planes = np.array([[16] * 4] * 4 + [[chroma] * 4] * 2, np.uint8)
    return replace(image(0, planes, "nv12"), height=4)


def with_intensity(value):
    points = cloud([[0, 0, 1, value]]).message
    return replace(points, fields=[*points.fields[:3], replace(points.fields[3], name="intensity")])


DIFFERING = {
    "compressed": compressed,
    "undecodable": lambda n: replace(compressed(0), format="h264", data=np.full(9, n, np.uint8)),
    "chroma": nv12,
    "unknown encoding": lambda n: image(0, np.full((2, 2), n, np.float64), "64FC1"),
    "malformed": lambda n: replace(image(0, np.full((2, 2), n, np.uint8), "mono8"), height=9),
    "unreadable": lambda n: ("sensor_msgs/msg/Image", bytes([255, n] * 9)),
    "another field": with_intensity,
    "another type": lambda n: message("std_msgs/msg/String", str(n)),
}


@pytest.mark.parametrize("kind", DIFFERING)
def test_every_message_is_compared_by_value_or_else_by_bytes(compare, kind):
    a, b = ([depth(0), Entry("/a", 0, DIFFERING[kind](number))] for number in (1, 2))
    assert compare(a, a, status=0)["frames"] == 1
    assert compare(a, b, "--max-missing", 99, status=1)["failures"]


def test_compressed_images_have_values(compare):
    a, b = [Entry("/a", 0, compressed(9))], [Entry("/a", 0, compressed(11, "tiff", ".tif"))]
    assert compare(a, b, "--max-difference", 2, status=0)["max_difference"] == 2


def test_messages_without_a_stamp_must_keep_their_order(compare):
    a, b = (
        [Entry("/a", time, message("std_msgs/msg/String", word)) for time, word in enumerate(words)]
        for words in (["go", "stop"], ["stop", "go"])
    )
    assert "order" in compare(a, b, status=1)["incomparable_cause"]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_bags_that_are_cut_off_alike_do_not_pass(parallax, tmp_path, storage):
    bag = write(tmp_path / "a", map(depth, range(200)), storage)
    part = next(path for path in bag.iterdir() if path.suffix != ".yaml")
    os.truncate(part, part.stat().st_size * 3 // 4)
    report = json.loads(parallax("compare", bag, bag, "--json", status=1).stdout)
    assert not report["passed"] and "cut off" in report["failure"]


def test_a_thousand_topics_are_each_judged(parallax, tmp_path):
    a = [depth(n % 3)._replace(topic=f"/camera{n // 3}/depth") for n in range(3000)]
    b = [*a[:-1], depth(2, lambda depth: depth.fill(3))._replace(topic=a[-1].topic)]
    bags = write(tmp_path / "a", a), write(tmp_path / "b", b)
    assert "1 of 1000 topics differ" in parallax("compare", *bags, status=1).stderr
