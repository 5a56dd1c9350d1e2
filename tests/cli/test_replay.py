"""`parallax replay` and `parallax scene`, against an independent bag library."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bags import (
    FRAMES,
    SECOND,
    TYPES,
    Entry,
    delayed,
    on,
    payloads,
    pixels,
    read,
    stamp,
    write,
)
from processes import peak_megabytes, snapshot

PERIOD = SECOND // 10


@pytest.fixture(scope="module")
def scene(scene_bag):
    """What a recorder would have of the scene."""
    return [entry for entry in read(scene_bag) if "truth" not in entry.topic]


@pytest.fixture(scope="module")
def reference(parallax, scene_bag):
    parallax("replay", scene_bag, "--out", scene_bag.parent / "out")
    return scene_bag.parent / "out"


def looped(scene, laps):
    return (delayed(entry, lap * FRAMES * PERIOD) for lap in range(laps) for entry in scene)


def size(bag):
    return sum(path.stat().st_size for path in bag.iterdir())


def findings(summary):
    return {diagnosis["code"]: diagnosis["message"] for diagnosis in summary["diagnoses"]}


def test_the_default_outputs_agree_with_the_scene_s_truth(scene_bag, reference):
    given, got = read(scene_bag), read(reference)
    topics = {"/disparity", "/depth/image", "/depth/camera_info", "/tf"}
    assert {entry.topic for entry in got} == topics
    assert (
        on(got, "/tf")[2].transforms[0].child_frame_id == on(got, "/disparity")[2].header.frame_id
    )
    assert size(reference) < size(scene_bag) / 8
    frames = zip(
        on(given, "/truth/depth"), on(got, "/disparity"), on(got, "/depth/image"), strict=True
    )
    for truth, disparity, depth in frames:
        assert stamp(truth) == stamp(disparity) == stamp(depth)
        valid = pixels(disparity.image) >= disparity.min_disparity
        assert valid.mean() > 0.6
        expected = disparity.f * disparity.t / pixels(disparity.image)[valid]
        np.testing.assert_allclose(pixels(depth)[valid], expected, rtol=1e-5)
        assert np.median(np.abs(pixels(depth)[valid] / pixels(truth)[valid] - 1)) < 0.03


def test_every_schema_is_that_of_ros(replay, scene_bag, tmp_path):
    replay(scene_bag, "--outputs", "all", "--duration", 0.15, "--compress")
    with AnyReader([tmp_path / "out"]) as reader:
        for connection in reader.connections:
            own = get_typestore(Stores.EMPTY)
            own.register(get_types_from_msg(connection.msgdef.data, connection.msgtype))
            assert own.hash_rihs01(connection.msgtype) == TYPES.hash_rihs01(connection.msgtype)
    stats = on(read(tmp_path / "out"), "/stats")
    assert [frame.frames_processed for frame in stats] == [1, 2]
    assert stats[0].width == 320 and len(stats[0].stage_names) == len(stats[0].stage_ms) > 0


def test_the_metadata_has_all_that_rosbag2_demands_of_its_version(reference):
    bag = yaml.safe_load((reference / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    times = [entry.time for entry in read(reference)]
    extent = {
        "starting_time": {"nanoseconds_since_epoch": min(times)},
        "duration": {"nanoseconds": max(times) - min(times)},
        "message_count": len(times),
    }
    assert all(isinstance(text, str) for text in bag.pop("custom_data").values())
    topics = bag.pop("topics_with_message_count")
    assert bag == extent | {
        "version": 8,
        "storage_identifier": "mcap",
        "compression_format": "",
        "compression_mode": "",
        "relative_file_paths": ["out_0.mcap"],
        "files": [extent | {"path": "out_0.mcap"}],
        "ros_distro": "",
    }
    assert [topic["message_count"] for topic in topics] == [FRAMES] * 4
    (qos,) = yaml.safe_load(topics[0]["topic_metadata"]["offered_qos_profiles"])
    assert len(qos) == 9 and (qos["reliability"], qos["durability"]) == (1, 2)


@pytest.mark.parametrize(
    ("storage", "compression"),
    [
        ("MCAP", "NONE"),
        ("MCAP", "STORAGE"),
        ("MCAP", "FILE"),
        ("SQLITE3", "NONE"),
        ("SQLITE3", "MESSAGE"),
        ("SQLITE3", "FILE"),
    ],
)
def test_each_storage_gives_the_same_bits(replay, scene, reference, tmp_path, storage, compression):
    by_topic = sorted(scene, key=lambda entry: entry.topic)
    bag = write(tmp_path / "a bag é", by_topic, storage, compression)
    before = snapshot(bag)
    for source in bag, next(path for path in before if path.suffix != ".yaml"):
        assert replay(source)["diagnoses"] == []
        assert payloads(tmp_path / "out") == payloads(reference)
    assert snapshot(bag) == before


def test_a_pair_split_over_two_files_is_found(replay, scene, reference, tmp_path):
    (tmp_path / "split").mkdir()
    for name, entries in ("b_9", scene[:14]), ("b_10", scene[14:]):
        shutil.move(next(write(tmp_path / name, entries).glob("*.mcap")), tmp_path / "split")
    assert "metadata.yaml" in replay(tmp_path / "split")["damage"][0]
    assert payloads(tmp_path / "out") == payloads(reference)


def test_compressed_images_keep_their_colours(replay, scene, reference, tmp_path):
    def compress(entry):
        if "image" not in entry.topic:
            return entry
        png = cv2.imencode(".png", pixels(entry.message)[..., ::-1])[1]
        fields = entry.message.header, "rgb8; png compressed bgr8", png
        message = TYPES.types["sensor_msgs/msg/CompressedImage"](*fields)
        return Entry(f"{entry.topic}/compressed", entry.time, message)

    replay(write(tmp_path / "in", map(compress, scene)))
    assert payloads(tmp_path / "out") == payloads(reference)


def test_parts_of_a_bag_add_up_to_the_whole(replay, scene, tmp_path):
    # The right images come 30 ms late, and the calibration and static TF only once.
    once = [entry for entry in scene[:5] if "image" not in entry.topic]
    once = [entry._replace(topic=entry.topic.replace("tf", "tf_static")) for entry in once]
    images = [
        entry._replace(time=entry.time + 30_000_000 * ("right" in entry.topic))
        for entry in looped(scene, 4)
        if "image" in entry.topic
    ]
    bag, flags = write(tmp_path / "in", once + images), ("--outputs", "depth/image")
    replay(bag, *flags)
    whole, parts = [entry for entry in payloads(tmp_path / "out") if "depth" in entry[0]], []
    for start in 0, 0.81, 1.62:
        assert replay(bag, *flags, "--start", start, "--duration", 0.81)["orphans"] == 0
        parts += [entry for entry in payloads(tmp_path / "out") if "depth" in entry[0]]
    assert len(whole) == 4 * FRAMES and parts == whole
    with AnyReader([tmp_path / "out"]) as reader:
        static = reader.topics["/tf_static"].connections[0]
        assert static.msgcount == 1
        assert static.ext.offered_qos_profiles[0].durability == QosDurability.TRANSIENT_LOCAL


def test_two_cameras_are_listed_with_their_flags(parallax, replay, scene, tmp_path):
    both = [e._replace(topic=f"/{rig}{e.topic}") for e in scene for rig in ("front", "rear")]
    bag = write(tmp_path / "in", both)
    listing = parallax("replay", bag, "--out", tmp_path / "out", status=2).stderr.splitlines()
    assert replay(bag, *listing[-1].split())["processed"] == FRAMES
    assert len(on(read(tmp_path / "out"), "/rear/disparity")) == FRAMES


def test_a_bag_without_images_says_what_it_holds(parallax, scene, tmp_path):
    bag = write(tmp_path / "in", [entry for entry in scene if entry.topic == "/tf"])
    error = parallax("replay", bag, "--out", tmp_path / "out", status=1).stderr
    assert "/tf: 6 x tf2_msgs/msg/TFMessage" in error
    assert not (tmp_path / "out").exists()


def test_bad_messages_and_orphans_are_counted_and_skipped(replay, scene, tmp_path):
    lefts = [place for place, entry in enumerate(scene) if entry.topic == "/left/image_rect"]
    entries, (garbled, short, lost) = list(scene), lefts[1:4]
    entries[garbled] = entries[garbled]._replace(message=("sensor_msgs/msg/Image", b"\xff" * 99))
    entries[short] = entries[short]._replace(message=replace(entries[short].message, height=241))
    del entries[lost]
    summary = replay(write(tmp_path / "in", entries))
    counts = [summary[name] for name in ("processed", "failed", "corrupt", "orphans")]
    assert counts == [3, 1, 1, 2]
    assert "/left/image_rect" in findings(summary)["bad_image"]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_crashed_recording_gives_its_whole_frames(replay, scene, reference, tmp_path, storage):
    bag = write(tmp_path / "in", scene, storage)
    (bag / "metadata.yaml").unlink()
    (part,) = bag.iterdir()
    os.truncate(part, part.stat().st_size * 9 // 12 + 50_000)
    summary = replay(bag)
    assert summary["processed"] == 4
    assert any("cut off" in note for note in summary["damage"])
    assert set(payloads(tmp_path / "out")) < set(payloads(reference))


def test_nothing_is_overwritten_by_accident(parallax, scene_bag, reference, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    before = snapshot(scene_bag.parent), snapshot(tmp_path)
    assert "--force" in parallax("replay", scene_bag, "--out", reference, status=1).stderr
    parallax("replay", scene_bag, "--out", tmp_path, "--force", status=1)
    parallax("replay", scene_bag, "--out", tmp_path / "out", "--export", tmp_path, status=1)
    part = next(scene_bag.glob("*.mcap"))
    for source, out in (scene_bag, scene_bag), (scene_bag, scene_bag / "x"), (part, scene_bag):
        parallax("replay", source, "--out", out, "--force", status=2)
    assert (snapshot(scene_bag.parent), snapshot(tmp_path)) == before


def test_a_write_that_fails_leaves_nothing(parallax, scene_bag, reference, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000, 8_000_000))

    # Python ignores SIGXFSZ, so the child sees a failed write, as on a full disk.
    options = {"preexec_fn": limit, "restore_signals": False}
    flags = "--out", tmp_path / "out", "--outputs", "all"
    error = parallax("replay", scene_bag, *flags, status=1, **options).stderr
    assert "writing failed" in error and "File too large" in error
    assert list(tmp_path.iterdir()) == []


def test_ctrl_c_leaves_a_valid_bag(binary, scene, tmp_path):
    bag, out = write(tmp_path / "in", looped(scene, 30)), tmp_path / "out"
    command = [binary, "replay", bag, "--out", out, "--json", "-p", "device:=reference"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while not any(path.stat().st_size > 1e6 for path in tmp_path.glob(".parallax-*/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        summary = json.load(process.stdout)
    assert process.returncode == 1 and summary["interrupted"]
    assert 0 < len(on(read(out), "/depth/image")) == summary["processed"] < 30 * FRAMES


def test_memory_does_not_grow_with_the_bag(binary, scene, reference, tmp_path):
    def peak(laps):
        bag = write(tmp_path / f"in{laps}", looped(scene, laps))
        command = [binary, "replay", bag, "--out", tmp_path / "out.mcap", "--force"]
        return peak_megabytes(command)

    assert peak(30) < 1.1 * peak(3)


def test_export_saves_pictures_and_clouds(replay, scene_bag, tmp_path):
    replay(scene_bag, "--outputs", "depth/image_raw", "--export", tmp_path / "files")
    entries = read(tmp_path / "out")
    assert {entry.topic for entry in entries} == {"/depth/image_raw", "/tf"}
    name = "1700000000.100000000"
    saved = cv2.imread(tmp_path / f"files/depth_image_raw/{name}.png", cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(saved, pixels(on(entries, "/depth/image_raw")[1]))
    assert cv2.imread(tmp_path / f"files/disparity_color/{name}.png").shape == (240, 320, 3)
    assert (tmp_path / f"files/points2/{name}.ply").stat().st_size > 15 * 320 * 240 / 2


def test_a_real_bag_works_with_the_advised_flags(replay, data, tmp_path):
    bag = data("bags/v9-sqlite3-s3e-stereo")
    found = findings(replay(bag, status=1))
    assert "differ by 2." in found["unpaired"] and "--calib" in found["no_calibration"]
    words = " ".join(found.values()).split()
    flags = [flag for word in words if ":=" in word for flag in ("-p", word)]
    assert replay(bag, *flags)["processed"] == 2
    for disparity in on(read(tmp_path / "out"), "/Alpha/disparity"):
        assert (pixels(disparity.image) >= disparity.min_disparity).mean() > 0.05


def test_time_of_flight_packets_give_depth(parallax, replay, scene_bag, tmp_path):
    parallax("scene", "--out", tmp_path / "scene", "--frames", 3, "-p", "sensor:=tof")
    entries = [e._replace(topic=f"/kinect{e.topic}") for e in read(tmp_path / "scene")]
    entries.remove(next(e for e in entries if getattr(e.message, "sequence", 0) == 1))
    summary = replay(write(tmp_path / "in", entries, "SQLITE3"))
    assert (summary["processed"], summary["missing_packets"]) == (2, 1)
    depth = pixels(on(read(tmp_path / "out"), "/kinect/depth/image")[0])
    truth = pixels(on(read(scene_bag), "/truth/depth")[0])
    assert np.nanmedian(depth[208:216, 252:260]) == pytest.approx(truth[120, 160], rel=0.05)
