"""`parallax replay` with cameras as their drivers publish them."""

import json
import shutil
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from bags import TYPES, Entry, header, image, on, pixels, read, write
from rigs import DISTANCE, Camera, Rig, assert_the_wall, chain, save
from walls import PERIOD, SIDES, START, distances, recording

RIG = Rig()
TIMES = [START + number * PERIOD for number in range(2)]
FRAMES = ("left_optical", "right_optical")


@pytest.fixture
def replay(parallax, tmp_path):
    """Returns the summary and the output's entries."""

    def run(entries, *flags, status=0, outputs=None):
        for old in "in", "out":
            shutil.rmtree(tmp_path / old, ignore_errors=True)
        bag = write(tmp_path / "in", sorted(entries, key=lambda entry: entry.time))
        flags += ("--outputs", outputs) if outputs else ()
        done = parallax("replay", bag, "--out", tmp_path / "out", "--json", *flags, status=status)
        return json.loads(done.stdout), [] if status else read(tmp_path / "out")

    return run


def in_frame(message, frame):
    return replace(message, header=replace(message.header, frame_id=frame))


def info(time, values, frame):
    roi = TYPES.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    fields = {name: np.array(v) if isinstance(v, list) else v for name, v in values.items()}
    kind = TYPES.types["sensor_msgs/msg/CameraInfo"]
    return kind(header(time, frame), binning_x=0, binning_y=0, roi=roi, **fields)


def pair(images, infos=(), topic="image_raw"):
    entries = []
    for time in TIMES:
        for side, frame, samples in zip(SIDES, FRAMES, images, strict=True):
            entries.append(
                Entry(f"/{side}/{topic}", time, in_frame(image(time, samples, "mono8"), frame))
            )
        for side, frame, values in zip(SIDES, FRAMES, infos, strict=False):
            entries.append(Entry(f"/{side}/camera_info", time, info(time, values, frame)))
    return entries


def static(parent, child, pose):
    """Recorded after the frames, as a recorder may."""
    kind = {
        name: TYPES.types[f"geometry_msgs/msg/{name}"]
        for name in ("Vector3", "Quaternion", "Transform", "TransformStamped")
    }
    turn = kind["Quaternion"](*Rotation.from_matrix(pose[:3, :3]).as_quat())
    transform = kind["TransformStamped"](
        header(0, parent), child, kind["Transform"](kind["Vector3"](*pose[:3, 3]), turn)
    )
    return Entry("/tf_static", TIMES[-1] + 1, TYPES.types["tf2_msgs/msg/TFMessage"]([transform]))


def assert_walls(summary, entries, topic="/depth/image"):
    assert summary["diagnoses"] == [] and len(on(entries, topic)) == len(TIMES)
    for depth in on(entries, topic):
        assert_the_wall(pixels(depth))


@pytest.mark.parametrize("topic", ["image_raw", "image_rect"])
@pytest.mark.parametrize("kind", ["raw", "rectified"])
def test_the_rows_overrule_a_topics_name(replay, topic, kind):
    assert_walls(*replay(pair(getattr(RIG, kind)(), RIG.infos(), topic)))


def test_a_replay_that_must_withhold_every_depth_fails(replay):
    summary, _ = replay(pair(RIG.raw(), RIG.infos()), "-prectify:=false", status=1)
    assert (summary["failed"], summary["diagnoses"][0]["code"]) == (2, "wrong_rectify")


def without_tables(jpeg):
    """As a USB camera sends it: marked as MJPEG, and without the standard's Huffman tables."""
    kept, rest = b"\xff\xd8\xff\xe0\x00\x10AVI1" + bytes(10), jpeg[2:]
    while rest[1] != 0xDA:
        length = 2 + int.from_bytes(rest[2:4])
        kept, rest = kept + rest[:length] * (rest[1] not in (0xC4, 0xE0)), rest[length:]
    return kept + rest


def encoded(time, grey, form):
    bgr = cv2.applyColorMap(grey, cv2.COLORMAP_BONE)
    jpeg = np.frombuffer(without_tables(cv2.imencode(".jpg", bgr)[1].tobytes()), np.uint8)
    if form == "mjpeg":
        return "/compressed", TYPES.types["sensor_msgs/msg/CompressedImage"](
            header(time), "jpeg", jpeg
        )
    if form == "usb_cam's raw_mjpeg":
        padded = np.pad(jpeg, (0, 2 * grey.size - jpeg.size)).reshape(*grey.shape, 2)
        return "", image(time, padded, "yuv422")
    if form == "nv12":
        planes = cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)
        chroma = planes[len(grey) :].reshape(2, -1).T.reshape(-1, grey.shape[1])
        return "", replace(
            image(time, np.vstack([planes[: len(grey)], chroma]), form), height=len(grey)
        )
    return "", image(
        time, bgr if form == "bgr8" else cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_YUY2), form
    )


@pytest.mark.parametrize(
    ("layout", "join"), [("side_by_side", np.hstack), ("top_bottom", np.vstack)]
)
@pytest.mark.parametrize(
    "form", ["bgr8", "nv12", "yuv422_yuy2", "yuv422", "mjpeg", "usb_cam's raw_mjpeg"]
)
def test_one_image_with_both_views(replay, tmp_path, layout, join, form):
    messages = [encoded(time, join(RIG.raw()), form) for time in TIMES]
    entries = [
        Entry(f"/usb/image_raw{end}", time, m)
        for time, (end, m) in zip(TIMES, messages, strict=True)
    ]
    files = ",".join(map(str, save(tmp_path, RIG.infos())))
    flags = f"-pstereo_layout:={layout}", f"-pcalibration_files:={files}", "--outputs", "all"
    summary, out = replay(entries, *flags)
    # The view is all wall, and has no third camera.
    assert {d["code"] for d in summary["diagnoses"]} == {"no_floor", "no_color_camera"}
    assert_walls(summary | {"diagnoses": []}, out, "/usb/depth/image")

    for side, given in zip(SIDES, RIG.infos(), strict=True):
        offered = on(out, f"/usb/{side}/camera_info")[0]
        for name in "kdrp":
            np.testing.assert_allclose(getattr(offered, name), given[name], atol=1e-9)
    colour = pixels(on(out, "/usb/left/image_rect_color")[0])[..., ::-1]
    assert (
        np.abs(colour - cv2.applyColorMap(RIG.rectified()[0], cv2.COLORMAP_BONE).astype(int)).mean()
        < 5
    )


def test_the_rectified_images_have_the_depths_size(replay):
    _, out = replay(pair(RIG.raw(), RIG.infos()), "-pdownsample:=2", "--outputs", "all")
    topics = (
        "depth/image",
        "depth/camera_info",
        "left/image_rect",
        "right/image_rect",
        "left/image_rect_color",
    )
    assert {(m.width, m.height) for topic in topics for m in on(out, f"/{topic}")} == {(160, 120)}


@pytest.mark.parametrize("source", ["file", "camera_info", "tf"])
def test_a_toed_in_rigs_cloud_stands_where_tf_says(replay, tmp_path, source):
    rig = Rig(RIG.left, replace(RIG.right, place=(0.1, 0, 0.0084), turn=(0, -0.168, 0)))
    replay = partial(replay, outputs="depth/image,points2")
    if source == "file":
        result = replay(pair(rig.raw()), "--calib", *save(tmp_path, [chain(list(rig))]))
    elif source == "camera_info":
        result = replay(pair(rig.raw(), rig.infos()))
    else:
        mono = [
            values
            | {"r": np.eye(3).ravel().tolist(), "p": np.c_[camera.k, [0, 0, 0]].ravel().tolist()}
            for camera, values in zip(rig, rig.infos(), strict=True)
        ]
        result = replay([*pair(rig.raw(), mono), static(*FRAMES, rig.right.pose)])
    assert_walls(*result)

    cloud = on(result[1], "/points2")[0]
    (link,) = (
        t
        for m in on(result[1], "/tf_static")
        for t in m.transforms
        if t.child_frame_id == cloud.header.frame_id
    )
    turn = Rotation.from_quat([getattr(link.transform.rotation, axis) for axis in "xyzw"])
    assert link.header.frame_id == FRAMES[0] and np.degrees(turn.magnitude()) == pytest.approx(
        4.8, abs=0.2
    )
    points = cloud.data.copy().view(np.float32).reshape(-1, 8)[:, :3]
    to_wall = turn.apply(points[np.isfinite(points[:, 2])]) @ rig.wall[2, :3]
    assert np.percentile(np.abs(to_wall / DISTANCE - 1), 95) < 0.015


def test_a_stereo_calibration_without_its_baseline_takes_tfs(replay):
    left, right = RIG.infos()
    right["p"][3] = 0.0
    entries = pair(RIG.rectified(), [left, right], "image_rect")
    summary, _ = replay(entries, status=1)
    assert "frames on TF" in summary["diagnoses"][0]["message"]
    assert_walls(*replay([*entries, static(*FRAMES, RIG.right.pose)]))


def test_a_colour_camera_on_tf_gets_the_depth(replay):
    camera = Camera(520, (203, 111), place=(-0.05, 0.01, 0.5), size=(400, 224))
    values = Rig(camera, replace(camera, place=(1, 0, 0))).infos()[0]
    entries = [*pair(RIG.raw(), RIG.infos()), static(FRAMES[0], "rgb", camera.pose)]
    entries.append(Entry("/color/camera_info", START, info(0, values, "/rgb")))
    _, out = replay(entries, "--outputs", "aligned_depth_to_color/image_raw")
    aligned = on(out, "/aligned_depth_to_color/image_raw")[0]
    assert (aligned.header.frame_id, aligned.width, aligned.height) == ("rgb", 400, 224)
    assert np.abs(pixels(aligned)[:, 40:] / 2000 - 1).max() < 0.04


def test_max_rate_and_frame_id(replay, tmp_path):
    summary, out = replay(recording(10), "-pmax_rate:=2.5", "-pframe_id:=/eye")
    assert (summary["pairs"], summary["skipped"], summary["diagnoses"]) == (10, 7, [])
    assert distances(tmp_path / "out") == {0: 2.5, 4: 2.5, 8: 2.5}
    assert {entry.message.header.frame_id for entry in out} == {"eye"}


@pytest.mark.parametrize("offset", [-0.1, 0.1])
def test_cameras_on_two_clocks_get_no_wrong_depth(replay, offset):
    ideal = Rig(Camera(400, (160, 120)), Camera(400, (160, 120), place=(0.1, 0, 0)))
    entries = pair(ideal.raw(), ideal.infos())[2:4]
    for number in range(12):
        time, moved = START + number * 33_000_000, np.eye(4)
        moved[0, 3] = 0.01 * number
        for side, camera, later in zip(SIDES, ideal, (0, round(offset * 1e9)), strict=True):
            entries.append(
                Entry(f"/{side}/image_rect", time, image(time + later, camera.see(moved), "mono8"))
            )
    for flags in [], ["-papproximate_sync:=true"]:
        summary, _ = replay(entries, *flags, status=1)
        advice = " ".join(diagnosis["message"] for diagnosis in summary["diagnoses"])
        assert "stamp both from one clock" in advice and "tolerance" not in advice
