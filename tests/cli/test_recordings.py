"""`parallax replay` on bags as recorders really leave them."""

import json
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml

from bags import SECOND, TYPES, Entry, header, image, on, pixels, read, write
from walls import PERIOD, START, distances, info, recording

FRAMES = 40
EVERY_FRAME = dict.fromkeys(range(FRAMES), 2.5)


@pytest.fixture
def replay(parallax, tmp_path):
    """Replays a bag or its entries. Returns the summary, and the wall's distance in each frame."""

    def run(bag, *flags, topic="/depth/image"):
        if isinstance(bag, list):
            shutil.rmtree(tmp_path / "in", ignore_errors=True)
            bag = write(tmp_path / "in", sorted(bag, key=lambda entry: entry.time))
        done = parallax("replay", bag, "--out", tmp_path / "out", "--force", "--json", *flags)
        return json.loads(done.stdout), distances(tmp_path / "out", topic)

    return run


def split(folder, parts, storage="MCAP"):
    """A bag of several files, with the metadata of the last, as Galactic leaves it."""
    folder.mkdir()
    names = []
    for number, entries in enumerate(parts):
        bag = write(folder.with_name(f"part{number}"), entries, storage)
        document = yaml.safe_load((bag / "metadata.yaml").read_text())
        names += document["rosbag2_bagfile_information"]["relative_file_paths"]
        shutil.move(bag / names[-1], folder)
    document["rosbag2_bagfile_information"]["relative_file_paths"] = names
    (folder / "metadata.yaml").write_text(yaml.safe_dump(document))
    return folder


def is_right(entry):
    return entry.topic.startswith("/right")


def stalled(entry):
    """The right camera's messages of 0.8 s come all at once."""
    end = START + 18 * PERIOD
    return end if is_right(entry) and end - 8 * PERIOD < entry.time < end else entry.time


RECORDED_AT = {
    "right late": lambda entry: entry.time + 2 * PERIOD * is_right(entry),
    "left late": lambda entry: entry.time + 9 * PERIOD * (not is_right(entry)),
    "right after left": lambda entry: entry.time + 100 * SECOND * is_right(entry),
    "stall": stalled,
    "shuffled": lambda entry: START + random.Random(repr(entry[:2])).randrange(SECOND),
}


@pytest.mark.parametrize("order", RECORDED_AT)
def test_pairs_form_by_stamp_whatever_the_order_of_recording(replay, order):
    entries = [entry._replace(time=RECORDED_AT[order](entry)) for entry in recording(FRAMES)]
    summary, found = replay(entries)
    assert (found, summary["orphans"], summary["diagnoses"]) == (EVERY_FRAME, 0, [])


def test_free_running_cameras_pair_when_one_is_recorded_late(replay):
    def late(entry):
        message = replace(entry.message, header=header(entry.time + 3_000_000))
        return Entry(entry.topic, entry.time + 7 * PERIOD, message) if is_right(entry) else entry

    _, found = replay(list(map(late, recording(FRAMES))), "-p", "approximate_sync:=true")
    assert found == EVERY_FRAME


def test_laps_with_the_same_stamps_keep_their_own_partners(replay):
    second = [
        entry._replace(time=entry.time + 2 * SECOND, message=replace(entry.message, data=data))
        if (data := getattr(entry.message, "data", None)) is not None and (data := ~data).size
        else entry._replace(time=entry.time + 2 * SECOND)
        for entry in recording(20)
    ]
    late = RECORDED_AT["right late"]
    summary, _ = replay([entry._replace(time=late(entry)) for entry in recording(20) + second])
    assert summary["processed"] == 40 and summary["density"]["min"] > 0.8


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_one_file_a_camera(replay, tmp_path, storage):
    entries = recording(FRAMES)
    parts = [[entry for entry in entries if is_right(entry) == side] for side in (False, True)]
    assert replay(split(tmp_path / "bag", parts, storage))[1] == EVERY_FRAME


def test_the_times_of_a_split_bag_are_those_of_all_its_parts(replay, tmp_path):
    entries = recording(FRAMES)
    bag = split(tmp_path / "bag", [entries[:80], entries[80:]], "SQLITE3")
    assert list(replay(bag, "--start", 0.95, "--duration", 0.3)[1]) == [10, 11, 12]
    assert list(replay(bag, "--start", 3.75)[1]) == [38, 39]
    assert list(replay(bag, "--duration", 0.15)[1]) == [0, 1]


def test_topics_that_begin_sooner_and_end_later_are_no_fault_but_a_gap_is(replay):
    tf = TYPES.types["tf2_msgs/msg/TFMessage"]([])
    others = [Entry("/tf", START + n * PERIOD, tf) for n in range(-50, 100)]
    others += [Entry("/tf_static", START - 6 * SECOND, tf)]
    others += [Entry("/left/camera_info", START - 5 * SECOND, info(0, 0))]
    assert replay(recording(FRAMES) + others)[0]["diagnoses"] == []
    gap = [entry for entry in recording(60) if not 10 < (entry.time - START) / PERIOD < 50]
    assert {found["code"] for found in replay(gap)[0]["diagnoses"]} == {"no_input"}


@pytest.mark.parametrize("pause", [2, 30])
def test_a_start_takes_the_calibration_that_stood_then(replay, pause):
    """camera_info comes fast, changes, and stops long before the start."""
    images = [entry for entry in recording(FRAMES) if "image" in entry.topic]
    infos = [
        Entry(f"/{name}/camera_info", time, info(time, side, 0.1 if number < 150 else 0.2))
        for number in range(200)
        for side, name in enumerate(["left", "right"])
        for time in [START - (pause + 2) * SECOND + number * SECOND // 100]
    ]
    _, found = replay(images + infos, "--start", pause + 5)
    assert found == dict.fromkeys(range(30, FRAMES), 5.0)


def test_a_rig_that_is_called_left_is_not_paired_with_one_called_right(parallax, replay, tmp_path):
    left, right = "/left_stereo_camera", "/right_stereo_camera"
    assert replay(recording(2, left), topic=f"{left}/depth/image")[1] == {0: 2.5, 1: 2.5}
    bag = write(tmp_path / "both", recording(2, left) + recording(2, right))
    listing = parallax("replay", bag, "--out", tmp_path / "none", status=2).stderr
    assert [line.split() for line in listing.splitlines()[1:]] == [
        ["--left", f"{rig}/left/image_rect", "--right", f"{rig}/right/image_rect"]
        for rig in (left, right)
    ]


def sixteen_bit(entries, convert):
    def converted(entry):
        samples = convert(pixels(entry.message).astype(np.uint16), entry)
        return entry._replace(message=image(entry.time, samples, "mono16"))

    return [converted(entry) if "image" in entry.topic else entry for entry in entries]


def test_thermal_counts_give_depth(replay):
    entries = sixteen_bit(recording(FRAMES), lambda grey, _: 21750 + 2 * grey)
    assert replay(entries)[1] == EVERY_FRAME


def test_rows_of_garbage_spoil_no_frame_of_a_ten_bit_stream(replay):
    def convert(grey, entry):
        samples = 4 * grey
        if entry.time == START + 5 * PERIOD:
            samples[:2] = 0xFFFF
        return samples

    assert replay(sixteen_bit(recording(FRAMES), convert))[1] == EVERY_FRAME


@pytest.mark.parametrize(("jitter", "frames"), [(1e-6, 7), (1e-3, 7), (0.1, 0)])
def test_a_calibration_that_jitters_gives_motion_or_says_why_not(replay, tmp_path, jitter, frames):
    def shaken(entry):
        sign = (entry.time - START) // PERIOD % 2
        shift = np.array([1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0]) if jitter > 1e-6 else 1
        return entry._replace(
            message=info(entry.time, is_right(entry), jitter=sign * jitter * shift)
        )

    entries = [shaken(entry) if "info" in entry.topic else entry for entry in recording(8)]
    summary, _ = replay(entries, "--outputs", "time_to_contact")
    assert len(on(read(tmp_path / "out"), "/time_to_contact")) == frames
    assert ("motion_restarted" in str(summary["diagnoses"])) == (frames == 0)


def test_a_live_recording_equals_its_replay_without_naming_a_topic(parallax, replay, tmp_path):
    inputs = recording(6)
    replay(inputs, "--outputs", "all")
    outputs = read(tmp_path / "out")
    log = Entry("/rosout", START, ("rcl_interfaces/msg/Log", bytes(40)))
    replay([*inputs, Entry("/tf", START, TYPES.types["tf2_msgs/msg/TFMessage"]([]))])

    def compare(name, entries, *flags, status):
        live = write(tmp_path / name, sorted(entries, key=lambda entry: entry.time))
        for bags in (live, tmp_path / "out"), (tmp_path / "out", live):
            report = parallax("compare", *bags, "--json", *flags, status=status).stdout
        return json.loads(report)

    report = compare("whole", [*inputs, *outputs, log], status=0)
    assert len(report["topics"]) == 3 and "/left/image_rect" in report["not_compared"]
    without_depth = [entry for entry in outputs if entry.topic != "/depth/image"]
    compare("lacking", inputs + without_depth, "--max-missing", 99, status=1)
    compare("none", inputs, "--max-missing", 99, status=1)
