"""The stated limits, and files that lie about their size, under a cap on memory."""

import itertools
import re
import resource
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest

import bags

SMALL = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)


def capped(megabytes):
    """Options under which a process cannot get more memory than this."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)}


def claiming(extension, side, pixels=SMALL):
    """An image file whose header says that it is `side` pixels each way."""
    file = bytearray(cv2.imencode(extension, pixels)[1])
    if extension == ".png":
        struct.pack_into(">II", file, 16, side, side)
        struct.pack_into(">I", file, 29, zlib.crc32(file[12:29]))
    elif extension == ".jpg":
        struct.pack_into(">HH", file, file.index(b"\xff\xc0") + 5, side, side)
    elif extension == ".bmp":
        struct.pack_into("<ii", file, 18, side, side)
    else:
        return bytes(file).replace(b"48 32", b"%d %d" % (side, side), 1)
    return file


@pytest.mark.parametrize("extension", [".png", ".jpg", ".bmp", ".ppm"])
@pytest.mark.parametrize(("side", "cause"), [(8000, "cannot hold"), (16000, "the limits are")])
def test_a_header_that_lies_is_refused(parallax, tmp_path, extension, side, cause):
    path = tmp_path / f"lie{extension}"
    path.write_bytes(claiming(extension, side))
    done = parallax("stereo", path, path, "--out", tmp_path / "out", status=1, **capped(64))
    assert path.name in done.stderr and f"{side}x{side}" in done.stderr and cause in done.stderr


def test_a_lie_that_could_be_true_is_no_crash(parallax, tmp_path):
    path = tmp_path / "lie.png"
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    path.write_bytes(claiming(".png", 8000, noise))
    arguments = ["stereo", path, path, "--out", tmp_path / "out"]
    assert "no memory" in parallax(*arguments, status=1, **capped(64)).stderr
    assert path.name in parallax(*arguments, status=1).stderr


@pytest.mark.parametrize("flag", ["--calib", "--params-file"])
def test_a_huge_file_is_not_read(parallax, tmp_path, flag):
    image, huge = tmp_path / "image.png", tmp_path / "huge.yaml"
    cv2.imwrite(str(image), SMALL)
    with huge.open("wb") as file:
        file.truncate(1 << 34)
    for arguments in ([image, image, flag, huge], [huge, huge]):
        done = parallax("stereo", *arguments, "--out", tmp_path / "out", status=1, **capped(64))
        assert "larger than the limit" in done.stderr


def test_messages_that_lie_cost_only_their_frames(parallax, tmp_path):
    entries = []
    for frame, (side, length) in enumerate([(8000, None), (2**32 - 1, None), (48, 2**32 - 1)] * 2):
        time = (frame + 1) * bags.SECOND // 10
        for topic in ("/left/image_rect", "/right/image_rect"):
            message = bags.image(time, SMALL[..., 0], "mono8")
            if frame < 3:
                message.width = message.height = message.step = side
            cdr = bytearray(bags.TYPES.serialize_cdr(message, message.__msgtype__))
            if frame < 3 and length:
                struct.pack_into("<I", cdr, len(cdr) - 48 * 32 - 4, length)
            entries.append(bags.Entry(topic, time, (message.__msgtype__, bytes(cdr))))
    bag = bags.write(tmp_path / "bag", entries)
    options = ["--out", tmp_path / "out", "-pdevice:=reference", "-puncalibrated:=true"]
    assert "6: 3 processed, 3 failed" in parallax("replay", bag, *options, **capped(64)).stdout


@pytest.fixture(scope="module")
def largest(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "largest.png"
    cv2.imwrite(str(path), np.zeros((8192, 8192), np.uint8))
    return path


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("preset:=balanced", "max_memory_mb"),
        ("preset:=accurate", "max_memory_mb"),
        ("stereo_algorithm:=0", "max_memory_mb"),
        ("device_profile:=integrated", "max_memory_mb"),
        ("max_memory_mb:=2000", "max_memory_mb"),
        ("device:=reference", "pixels x disparities"),
    ],
)
def test_work_past_the_memory_limit_is_refused_before_it_is_allocated(
    parallax, largest, tmp_path, parameter, cause
):
    arguments = ["stereo", largest, largest, "--out", tmp_path / "out", "-p", parameter]
    assert cause in parallax(*arguments, status=1, **capped(1000)).stderr


def test_the_outputs_count_before_anything_is_allocated(parallax, largest, tmp_path):
    """With `fast`, the matcher itself would fit."""
    camera = "[4000 0 4096; 0 4000 4096; 0 0 1]"
    calibration = tmp_path / "calib.txt"
    calibration.write_text(f"cam0={camera}\ncam1={camera}\nbaseline=100\nwidth=8192\nheight=8192")
    arguments = ["stereo", largest, largest, "--out", tmp_path / "out", "--calib", calibration]
    error = parallax(*arguments, "-p", "preset:=fast", status=1, **capped(1000)).stderr
    assert "max_memory_mb" in error


def test_chunks_that_overlap_in_time_are_not_held_in_memory(parallax, tmp_path):
    """240 MB of messages in random order, so that each chunk spans most of the bag."""
    pixels = np.zeros((200, 300), np.uint8)
    times = map(int, np.random.default_rng(0).permutation(4000))
    entries = (bags.Entry("/image", time, bags.image(time, pixels, "mono8")) for time in times)
    bag = bags.write(tmp_path / "bag", entries)
    assert "4000 frames, equal" in parallax("compare", bag, bag, **capped(128)).stdout


@pytest.mark.parametrize(("parameter", "factor"), [("preset:=fast", 1), ("downsample:=4", 4)])
def test_twelve_megapixels_work(parallax, tmp_path, parameter, factor):
    shift = 200
    grain = np.random.default_rng(0).integers(0, 256, (1000, (4096 + shift) // 3), np.uint8)
    wall = cv2.resize(grain, (4096 + shift, 3000))
    for name, image in (("left", wall[:, :4096]), ("right", wall[:, shift:])):
        cv2.imwrite(str(tmp_path / f"{name}.pgm"), image)
    pair = tmp_path / "left.pgm", tmp_path / "right.pgm"
    parallax("stereo", *pair, "--out", tmp_path, "-p", parameter, "-p", "disparity_range:=256")
    disparity = factor * cv2.imread(str(tmp_path / "disparity.pfm"), cv2.IMREAD_UNCHANGED)
    assert disparity.shape == (3000 // factor, 4096 // factor)
    assert np.mean(np.abs(disparity[:, 256 // factor :] - shift) < 1) > 0.98


def test_no_length_in_a_bag_is_believed(parallax, tmp_path):
    """Each place in turn claims 4 GB, of a bag with its summary and of one cut off before that."""
    whole = (Path(__file__).parents[1] / "samples/mcap/plain.mcap").read_bytes()
    texts = [match.start() for match in re.finditer(rb"(?<=\0\0\0)[ -~]{2}", whole)]
    assert len(texts) > 10
    for start, end in itertools.product(texts, (None, -40)):
        (tmp_path / "lie.mcap").write_bytes((whole[: start - 1] + b"\xff" + whole[start:])[:end])
        arguments = ["replay", tmp_path / "lie.mcap", "--out", tmp_path / "out"]
        assert "error: " in parallax(*arguments, status=1, **capped(64)).stderr
