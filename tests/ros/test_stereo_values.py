"""What the stereo node publishes, held to truth and to the geometry."""

import csv

import cv2
import numpy as np
import pytest
from parallax.msg import PixelStatus
from sensor_msgs.msg import Image

from sensors import FRAME, Rig, assert_distance, image, inner, pixels, points, wall

METRIC = ("disparity", "depth/image", "depth/image_raw", "depth/camera_info", "points2")


def check_agreement(colours, disparity, depth, depth_mm, info, cloud):
    """The metric outputs of one frame describe one surface. Returns the disparity."""
    for message in (disparity.image, depth, depth_mm, info, cloud):
        assert message.header == disparity.header
    assert (depth.encoding, depth_mm.encoding) == ("32FC1", "16UC1")
    d, z, mm = pixels(disparity.image), pixels(depth), pixels(depth_mm)
    assert d.shape == colours.shape[:2] == (info.height, info.width)
    assert np.isfinite(d).all()
    assert d.max() <= disparity.max_disparity

    valid = d >= disparity.min_disparity
    near = valid & (d > 0)
    np.testing.assert_allclose(z[near], disparity.f * disparity.t / d[near], rtol=1e-5)
    assert not np.isfinite(z[~near]).any()
    fits = near & (z < 65.535)
    assert np.abs(mm[fits] - 1000 * z[fits]).max() <= 0.51
    assert not mm[~fits].any()

    xyz, rgb = points(cloud)
    there = np.isfinite(xyz[..., 2])
    assert not cloud.is_dense
    assert there.mean() > 0.5
    assert np.isnan(xyz[~there]).all()
    v, u = np.nonzero(there)
    fx, cx, fy, cy = info.p[[0, 2, 5, 6]]
    rays = np.stack([(u - cx) / fx, (v - cy) / fy, np.ones(len(u))], axis=-1)
    np.testing.assert_allclose(xyz[there], rays * z[there, None], rtol=1e-4, atol=1e-5)
    np.testing.assert_array_equal(rgb, colours)
    return np.where(valid, d, np.nan)


def check_accuracy(disparity, truth, known):
    valid = known & np.isfinite(disparity)
    assert valid.sum() > 0.8 * known.sum()
    assert np.mean(np.abs(disparity - truth)[valid] > 2) < 0.05


def test_a_wall_is_where_it_is(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    outputs = ros.exchange(rig, *METRIC, "stats")
    disparity, depth, _, info, cloud, stats = outputs

    check_agreement(rig.pair[0], *outputs[:-1])
    assert_distance(depth, 2.0)
    assert disparity.header.frame_id == FRAME
    assert (disparity.f, disparity.t) == pytest.approx((200, 0.12))
    assert (disparity.min_disparity, disparity.max_disparity, disparity.delta_d) == (0, 63, 1 / 16)
    window = disparity.valid_window
    assert 100 < window.width <= 224 - window.x_offset
    assert 100 < window.height <= 128 - window.y_offset
    np.testing.assert_array_equal(info.p, rig.info(0).p)
    assert (cloud.point_step, [field.offset for field in cloud.fields]) == (32, [0, 4, 8, 16])
    assert (stats.width, stats.height) == (224, 128)
    assert stats.density == pytest.approx(np.mean(pixels(disparity.image) >= 0), abs=0.01)
    assert 0 < stats.device_ms <= stats.host_ms <= stats.latency_ms
    assert len(stats.stage_ms) == len(stats.stage_names) > 0


def test_the_rendered_scene_matches_its_truth(ros):
    ros.start("scene_node", width=400, height=300, rate=2)
    ros.start("stereo_node")
    left, truth, *outputs = ros.overhear("left/image_rect", "truth/disparity", *METRIC)

    truth = pixels(truth)
    in_view = np.arange(400) >= truth
    check_accuracy(check_agreement(pixels(left), *outputs), truth, in_view)


@pytest.mark.parametrize("scene", ["Motorcycle", "Teddy"])
def test_real_pairs_match_their_truth(ros, data, scene):
    index = data("stereo/index.tsv")
    rows = csv.DictReader(index.read_text().splitlines(), delimiter="\t")
    row = next(row for row in rows if row["scene"] == f"midd14-{scene}")
    pair = [cv2.imread(index.parent / row[side], cv2.IMREAD_COLOR_RGB) for side in Rig.sides]
    samples = (index.parent / row["truth"]).read_bytes().split(b"\n", 3)[3]
    truth = np.frombuffer(samples, "<f4").reshape(pair[0].shape[:2])[::-1]
    seen_by_both = cv2.imread((index.parent / row["left"]).with_name("nocc.png"), 0) == 255
    ros.start("stereo_node")
    outputs = ros.exchange(Rig(ros, pair, focal=1000.0), *METRIC)

    check_accuracy(check_agreement(pair[0], *outputs), truth, seen_by_both)


def test_each_pixel_says_what_it_is(ros):
    left, right = (side.copy() for side in wall())
    left[40:90, 100:150] = right[40:90, 76:126] = wall(0, 50, 50)[0][::-1]
    ros.start("stereo_node")
    topics = ("depth/image", "pixel_status", "confidence", "depth/error", "disparity_color")
    *images, cloud, sparse = ros.exchange(
        Rig(ros, (left, right)), *topics, "points2", "points2_sparse"
    )
    depth, status, confidence, error, colour = map(pixels, images)

    box, hidden, background = np.s_[48:82, 108:142], np.s_[48:82, 90:98], np.s_[8:32, 48:200]
    assert np.median(depth[box]) == pytest.approx(1.0, rel=0.01)
    assert np.mean(status[box] == PixelStatus.MEASURED) > 0.95
    assert np.mean(status[hidden] != PixelStatus.MEASURED) > 0.8
    assert np.nanmean(confidence[box]) > 0.9
    assert 0 < np.median(error[box]) < np.median(error[background]) < 0.2
    assert np.abs(colour[box].mean((0, 1)) - colour[background].mean((0, 1))).max() > 30
    # A filled point behind an obstacle would clear it from a costmap.
    xyz, _ = points(cloud)
    np.testing.assert_array_equal(np.isfinite(xyz[..., 2]), status == PixelStatus.MEASURED)
    z = points(sparse)[0][0, :, 2]
    assert sparse.height == 1
    assert 100 < len(z) < depth.size / 2
    assert np.mean((np.abs(z - 1) < 0.05) | (np.abs(z - 2) < 0.2)) > 0.99


def test_the_cloud_has_upstreams_four_layouts(ros):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    for use_color, tight, step, offsets in [
        (True, True, 16, [0, 4, 8, 12]),
        (False, True, 12, [0, 4, 8]),
        (False, False, 16, [0, 4, 8]),
        (True, False, 32, [0, 4, 8, 16]),
    ]:
        assert not node.set(use_color=use_color, avoid_point_cloud_padding=tight)
        cloud = ros.exchange(rig, "points2")
        assert (cloud.point_step, [field.offset for field in cloud.fields]) == (step, offsets)
        assert np.nanmedian(points(cloud)[0][..., 2]) == pytest.approx(2.0, rel=0.01)


def test_the_cloud_takes_the_colour_topic_when_there_is_one(ros):
    ros.start("stereo_node")
    colours = wall()[0]
    rig = Rig(ros, [side[..., 1] for side in wall()])
    _, rgb = points(ros.exchange(rig, "points2"))
    np.testing.assert_array_equal(rgb, np.dstack([rig.pair[0]] * 3))

    topic = "left/image_rect_color"
    ros.wait(ros.advertise(topic, Image).get_subscription_count)
    rig.tamper = lambda messages: messages.update({topic: image(colours, rig.stamp)})
    ros.wait(lambda: np.array_equal(points(ros.exchange(rig, "points2"))[1], colours))


def test_size_and_calibration_may_change_while_running(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)
    rig.baseline = 0.3
    assert_distance(ros.exchange(rig, "depth/image"), 5.0)
    rig.pair = wall(20, 181, 95)
    depth = ros.exchange(rig, "depth/image")
    assert (depth.width, depth.height) == (181, 95)
    assert_distance(depth, 3.0)


def test_downsampling_rescales_the_calibration(ros):
    ros.start("stereo_node", downsample=2)
    rig = Rig(ros, wall(24, 448, 256), focal=400.0)
    disparity, depth, info = ros.exchange(rig, "disparity", "depth/image", "depth/camera_info")

    assert_distance(depth, 2.0)
    assert np.median(inner(pixels(disparity.image))) == pytest.approx(12, abs=0.1)
    assert (info.width, info.height, disparity.f) == (depth.width, depth.height, 200)
    centre = [(c + 0.5) / 2 - 0.5 for c in rig.centre]
    assert list(info.p[[0, 2, 6]]) == pytest.approx([200, *centre])
