"""Folders of images as a replay's input, and recordings that have to be converted first."""

import shutil
import struct
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest
import yaml

from bags import SECOND, TYPES, Entry, header, on, pixels, read, stamp, write
from rigs import WALL

FOCAL, BASELINE = 400.0, 0.1
# Each frame has a disparity of its own, which shows whether its two images belong together.
SHIFTS = [10, 16, 20]
START = 1_700_000_000_123_456_789


def views(frame):
    return [WALL[300 * frame :][:120, shift:][:, :240] for shift in (0, SHIFTS[frame])]


def save(folder, left, right, numbers=range(3)):
    for frame, number in enumerate(numbers):
        for name, view in zip((left, right), views(frame), strict=True):
            path = folder / name.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(path, view)
    return folder


def projection(offset):
    return [FOCAL, 0, 119.5, -FOCAL * offset, 0, FOCAL, 59.5, 0, 0, 0, 1, 0]


def words(numbers):
    return " ".join(f"{number:.6e}" for number in numbers)


def add_calibration(folder):
    k = f"[{FOCAL} 0 119.5; 0 {FOCAL} 59.5; 0 0 1]"
    text = f"cam0={k}\ncam1={k}\ndoffs=0\nbaseline={1000 * BASELINE}\nwidth=240\nheight=120\n"
    (folder / "calib.txt").write_text(text)
    return folder


@pytest.fixture
def frames(replay, tmp_path):
    """Replays a folder. Returns each frame's stamp, and the disparity that its depth stands for."""

    def run(folder, *flags):
        replay(folder, *flags)
        depths = on(read(tmp_path / "out"), "/depth/image")
        shifts = [FOCAL * BASELINE / np.nanmedian(pixels(depth)) for depth in depths]
        return [stamp(depth) for depth in depths], pytest.approx(shifts, abs=0.2)

    return run


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("left/{}.png", "right/{}.png"),
        ("Left/frame_{:04}.PNG", "Right/frame_{}.pgm"),
        ("cam0/cam0_{}.png", "cam1/cam1_{}.png"),
        ("images_left/{}_L.png", "images_right/{}_R.png"),
        ("left{:02}.bmp", "right{:02}.bmp"),
    ],
)
def test_plain_folders_play_in_the_order_of_their_numbers(frames, tmp_path, left, right):
    folder = add_calibration(save(tmp_path / "in", left, right, numbers=[9, 10, 100]))
    beside = (folder / left).parent
    (beside / "._9.png").write_text("macOS leaves these")
    (beside / "notes.txt").write_text("a note")
    assert frames(folder, "--strict") == ([0, SECOND // 10, SECOND // 5], SHIFTS)


def test_a_missing_image_costs_its_own_pair_and_shifts_no_other(frames, replay, tmp_path):
    folder = add_calibration(save(tmp_path / "in", "left/{}.png", "right/{}.png"))
    (folder / "right/1.png").unlink()
    assert frames(folder) == ([0, SECOND // 5], SHIFTS[::2])
    assert replay(folder, "--strict", status=1)["orphans"] == 1


def test_a_broken_image_costs_its_frame(replay, tmp_path):
    folder = add_calibration(save(tmp_path / "in", "left/{}.png", "right/{}.png"))
    (folder / "left/1.png").write_bytes((folder / "left/1.png").read_bytes()[:200])
    summary = replay(folder)
    assert (summary["processed"], summary["failed"]) == (2, 1)


@pytest.mark.parametrize("unit", [1, 1000, 1_000_000, SECOND])
def test_names_that_are_times_are_the_stamps(frames, tmp_path, unit):
    stamps = [START // 1_000_000 * 1_000_000 + 50_000_000 * frame for frame in range(3)]
    names = [f"{s // unit}.{s % unit // 1000:06}" if unit == SECOND else s // unit for s in stamps]
    folder = add_calibration(save(tmp_path / "in", "left/{}.png", "right/{}.png", names))
    assert frames(folder) == (stamps, SHIFTS)


def test_images_that_hold_both_views_play_too(frames, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for frame in range(3):
        cv2.imwrite(folder / f"{frame}.png", np.hstack(views(frame)))
    assert frames(add_calibration(folder), "-pstereo_layout:=side_by_side")[1] == SHIFTS


def test_a_folder_without_a_calibration_says_what_to_pass(parallax, replay, frames, tmp_path):
    folder = save(tmp_path / "in", "left/{}.png", "right/{}.png")
    error = parallax("replay", folder, "--strict", status=1).stderr
    assert "--calib FILE" in error and "-p uncalibrated:=true" in error
    assert frames(folder, "--calib", add_calibration(tmp_path) / "calib.txt")[1] == SHIFTS
    assert replay(folder, "-p", "uncalibrated:=true")["processed"] == 3


def euroc(folder, table):
    save(folder, "mav0/cam0/data/{}.png", "mav0/cam1/data/{}.png", "cab")
    for number in 0, 1:
        pose = np.eye(4)
        pose[0, 3] = number * BASELINE
        sensor = {
            "T_BS": {"rows": 4, "cols": 4, "data": pose.ravel().tolist()},
            "resolution": [240, 120],
            "camera_model": "pinhole",
            "intrinsics": [FOCAL, FOCAL, 119.5, 59.5],
            "distortion_model": "radial-tangential",
            "distortion_coefficients": [0, 0, 0, 0],
        }
        (folder / f"mav0/cam{number}/sensor.yaml").write_text(yaml.safe_dump(sensor))
        (folder / f"mav0/cam{number}/data.csv").write_bytes(table.encode())
    return folder


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("#timestamp [ns],filename\r\n", "{},{}.png\r\n"),
        ("\ufeffMy flight;\n\nTimestamp;Filename\n", '"{}";"{}.png";\n;\n'),
        ("", "{}\t{}.png\n"),
    ],
)
def test_a_euroc_sequence_takes_its_tables_and_its_sensors(frames, tmp_path, head, row):
    stamps = [START + 50_000_000 * frame for frame in range(3)]
    folder = euroc(tmp_path / "in", head + "".join(map(row.format, stamps, "cab")))
    for given in folder, folder / "mav0":
        assert frames(given, "--strict") == (stamps, SHIFTS)


@pytest.mark.parametrize("cell", ["1.7E+18", "n/a", ""])
def test_a_row_without_a_whole_stamp_is_refused(parallax, tmp_path, cell):
    folder = euroc(tmp_path / "in", f"timestamp,filename\n{cell},a.png\n2000,b.png\n")
    assert f"data.csv: line 2: `{cell}`" in parallax("replay", folder, "--strict", status=1).stderr


def test_an_image_that_the_table_names_in_vain_is_damage(replay, tmp_path):
    summary = replay(euroc(tmp_path / "in", "1000,a.png\n2000,gone.png\n"))
    assert (summary["processed"], summary["corrupt"]) == (1, 2)
    assert "gone.png" in summary["damage"][0]


@pytest.mark.parametrize("first", [0, 2])
def test_a_raw_kitti_drive_takes_its_times_and_the_days_calibration(frames, tmp_path, first):
    names = [f"image_0{camera}/data/{{:010}}.png" for camera in (first, first + 1)]
    drive = save(tmp_path / "day/drive_sync", *names)
    for late in 0, 1:
        times = [f"2011-09-26 13:02:25.{frame}6779059{late}\n" for frame in range(3)]
        (drive / f"image_0{first + late}/timestamps.txt").write_text("".join(times))
    lines = ["calib_time: 09-Jan-2012 13:57:47"]
    for camera in range(4):
        # The pair that did not take these images has twice the baseline.
        p = projection(camera % 2 * BASELINE * (1 if camera // 2 == first // 2 else 2))
        entries = {"S": [300, 150], "K": np.reshape(p, (3, 4))[:, :3].ravel(), "D": [0] * 5}
        entries |= {"S_rect": [240, 120], "R_rect": np.eye(3).ravel(), "P_rect": p}
        lines += [f"{name}_0{camera}: {words(numbers)}" for name, numbers in entries.items()]
    (drive.parent / "calib_cam_to_cam.txt").write_text("\n".join(lines))
    start = int(datetime(2011, 9, 26, 13, 2, 25, tzinfo=UTC).timestamp()) * SECOND + 67790590
    assert frames(drive, "--strict") == ([start + n * SECOND // 10 for n in range(3)], SHIFTS)


def test_a_part_of_a_kitti_odometry_sequence_finds_its_times(parallax, frames, tmp_path):
    folder = save(tmp_path / "00", "image_0/{:06}.png", "image_1/{:06}.png", numbers=[1, 2, 4])
    offsets = [0, BASELINE, -0.06, 0.47]
    lines = [f"P{camera}: {words(projection(offset))}\n" for camera, offset in enumerate(offsets)]
    (folder / "calib.txt").write_text("".join(lines))
    (folder / "times.txt").write_text("".join(f"{n / 8:e}\n" for n in range(6)))
    assert frames(folder, "--strict") == ([n * SECOND // 8 for n in (1, 2, 4)], SHIFTS)
    (folder / "times.txt").write_text("0.0\n0.1\n")
    assert "2 times for 3 frames" in parallax("replay", folder, "--strict", status=1).stderr


def test_eurocs_own_folder_gives_depth_in_less_room_than_its_images(replay, data, tmp_path):
    folder = data("raw/euroc-v101")
    summary = replay(folder, "--strict")
    assert summary["processed"] == 10 and summary["density"]["min"] > 0.5
    depth = on(read(tmp_path / "out"), "/depth/image")[0]
    assert stamp(depth) == 1403715273762142976
    assert 1.5 < np.median(pixels(depth)[np.isfinite(pixels(depth))]) < 3.5
    given = sum(path.stat().st_size for path in folder.rglob("*.png"))
    assert (tmp_path / "out/out_0.mcap").stat().st_size < given


def test_kittis_own_unrectified_pair_gives_depth(replay, data, tmp_path):
    given, drive = data("raw/kitti-unrectified"), tmp_path / "drive_extract"
    for camera, side in enumerate(["left", "right"]):
        (drive / f"image_0{camera}/data").mkdir(parents=True)
        shutil.copy(given / f"{side}.png", drive / f"image_0{camera}/data/0000000000.png")
    shutil.copy(given / "calib_cam_to_cam.txt", tmp_path)
    summary = replay(drive, "--outputs", "floor/scan")
    assert summary["camera_height"]["median"] == pytest.approx(1.65, abs=0.05)


def mcap(path, profile, type_name, encoding):
    """A file with one message on each side's topic, written from the format's specification."""

    def text(string):
        return struct.pack("<I", len(string)) + string.encode()

    def record(opcode, *fields):
        return struct.pack("<BQ", opcode, sum(map(len, fields))) + b"".join(fields)

    records = [record(1, text(profile), text("a recorder"))]
    records.append(record(3, b"\1\0", text(type_name), text(f"{profile}msg"), text("")))
    for number, side in enumerate(["left", "right"]):
        ids = struct.pack("<HH", number, 1)
        records.append(record(4, ids, text(f"/{side}/image"), text(encoding), text("")))
        records.append(record(5, struct.pack("<HIQQ", number, 0, 1, 1), bytes(40)))
    magic = b"\x89MCAP0\r\n"
    path.write_bytes(b"".join([magic, *records, record(15, bytes(4)), record(2, bytes(20)), magic]))
    return path


@pytest.mark.parametrize("flags", [[], ["--left", "/left/image", "--right", "/right/image"]])
@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        (("ros1", "sensor_msgs/Image", "ros1"), ["ROS 1", "rosbags-convert"]),
        (("ros2", "ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "cdr"), ["H.264", "republish"]),
        (("ros2", "foxglove_msgs/msg/CompressedVideo", "cdr"), ["H.264", "ffmpeg -i"]),
    ],
)
def test_foreign_messages_are_refused_with_advice(parallax, tmp_path, kind, advice, flags):
    bag = mcap(tmp_path / "in.mcap", *kind)
    error = parallax("replay", bag, "--out", tmp_path / "out", *flags, status=1).stderr
    assert all(word in error for word in advice) and not (tmp_path / "out").exists()


@pytest.mark.parametrize("label", ["h264", ""])
def test_video_in_compressed_images_or_in_a_file_is_refused(parallax, tmp_path, label):
    packet = b"\0\0\0\1\x67" + bytes(40)
    kind = TYPES.types["sensor_msgs/msg/CompressedImage"]
    message = kind(header(SECOND), label, np.frombuffer(packet, np.uint8))
    entries = [Entry(f"/{side}/image/compressed", SECOND, message) for side in ("left", "right")]
    (tmp_path / "left.h264").write_bytes(packet)
    for given in write(tmp_path / "in", entries), tmp_path / "left.h264":
        assert "ffmpeg -i" in parallax("replay", given, "--strict", status=1).stderr
