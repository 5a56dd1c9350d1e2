"""`parallax compare`, on bags with planted differences."""

import json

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
