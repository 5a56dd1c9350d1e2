"""`parallax tof`, on packets that are built here from the sensor's format alone."""

import gzip

import cv2
import numpy as np
import pytest

WIDTH, HEIGHT, FOCAL = 512, 424, 365.0
OUTPUTS = {"depth.png", "ir.png", "confidence.pfm", "cloud.ply"}


def packet(depth):
    """What a sensor without phase offsets or distortion sends for a depth map in its own order."""
    row, column = np.mgrid[:HEIGHT, :WIDTH]
    x, y = (column + 0.5 - WIDTH / 2) / FOCAL * depth, (row + 0.5 - HEIGHT / 2) / FOCAL * depth
    path = np.sqrt(x**2 + y**2 + depth**2) + np.sqrt((x - 0.045) ** 2 + y**2 + depth**2)
    waves = [
        np.cos(2 * np.pi * (path / 2 / period + step / 3))
        for period in (1.875, 9.375, 1.25)
        for step in range(3)
    ]
    samples = np.rint(200 * np.array([*waves, 0 * depth])).astype(np.int16)
    codes = np.where(samples < 0, 1024 - samples, samples).astype(np.int16)
    codes = codes[:, np.r_[:212, 423:211:-1]].reshape(10, HEIGHT, 128, 4).swapaxes(2, 3)
    bits = codes[..., None] >> np.arange(11, dtype=np.int16) & 1
    return np.packbits(bits.astype(np.uint8), bitorder="little").tobytes()


@pytest.fixture(scope="module")
def step():
    """A wall at 6 m, and one at 2 m in the sensor's first columns: the scene's right."""
    return packet(np.where(np.arange(WIDTH) < 200, 2.0, 6.0) * np.ones((HEIGHT, 1)))


@pytest.fixture
def folder(tmp_path, step):
    (tmp_path / "p0.bin").write_bytes(bytes(1_302_572))
    lens = [FOCAL, FOCAL, 0, WIDTH / 2, HEIGHT / 2] + [0] * 18
    (tmp_path / "ir.bin").write_bytes(np.array(lens, "<f4").tobytes())
    (tmp_path / "a.packet").write_bytes(step)
    return tmp_path


@pytest.fixture
def tof(parallax, folder):
    def run(source, *arguments, status=0):
        files = ["--p0", "p0.bin", "--ir-params", "ir.bin", "--out", "out"]
        return parallax("tof", source, *files, *arguments, status=status, cwd=folder)

    return run


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_a_packet_gives_depth_with_the_right_on_the_right(tof, folder):
    tof("a.packet")
    out = folder / "out"
    assert {path.name for path in out.iterdir()} == OUTPUTS
    depth = read(out / "depth.png").astype(int)
    assert np.abs(depth[:, 1:305] - 6000).max() <= 5
    assert np.abs(depth[:, 320:-1] - 2000).max() <= 5
    assert read(out / "ir.png")[200, 100] == pytest.approx(16 * 200 * 1.3118, rel=0.01)
    assert read(out / "confidence.pfm")[200, 100] > 0.9
    body = (out / "cloud.ply").read_bytes().split(b"end_header\n")[1]
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("rgb", "u1", 3)])["xyz"]
    assert len(points) == np.count_nonzero(depth)
    assert points[points[:, 2] < 3, 0].min() > 0.25


def test_exact_reference_keeps_the_sensors_order_and_limits_apply(tof, folder):
    tof("a.packet", "-p", "exact_reference:=true", "-p", "min_depth:=3")
    assert read(folder / "out/depth.png")[200, [100, 400]] == pytest.approx([0, 6000], abs=5)


def test_a_folder_gives_each_packet_its_own_outputs(tof, folder, step):
    (folder / "é b.PACKET.GZ").write_bytes(gzip.compress(step, 1))
    (folder / "notes.txt").write_text("recorded in the hall")
    tof(".")
    names = {path.name for path in (folder / "out").iterdir()}
    assert names == {f"{stem}_{name}" for stem in ("a", "é b") for name in OUTPUTS}


def test_packets_may_have_any_names_beside_their_calibration(tof, folder):
    (folder / "a.packet").rename(folder / "0001.bin")
    tof(".")
    assert len(list((folder / "out").iterdir())) == len(OUTPUTS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.packet", bytes(1000), "b.packet: the packet has 1000 bytes"),
        ("b.packet", bytes(2_984_961), "b.packet: the packet has 2984961 bytes"),
        ("b.packet.gz", gzip.compress(bytes(20_000_000), 1), "larger than the limit"),
        ("b.packet.gz", b"not zipped at all", "b.packet.gz"),
        ("a.packet.gz", b"", "would both give a_depth.png"),
        ("p0.bin", bytes(1000), "p0.bin: the P0 tables have 1000 bytes"),
        ("ir.bin", bytes(92), "ir.bin: the IR parameters give an impossible lens"),
    ],
    ids=["short", "long", "huge", "corrupt", "clash", "tables", "lens"],
)
def test_bad_input_is_named_and_leaves_nothing(tof, folder, name, content, cause):
    (folder / name).write_bytes(content)
    assert cause in tof(".", status=1).stderr
    assert not (folder / "out").exists()


def test_an_empty_result_is_explained(tof):
    assert "max_depth" in tof("a.packet", "-p", "max_depth:=1").stderr


def test_a_wrong_parameter_is_a_usage_error(tof):
    assert "2 to 3" in tof("a.packet", "-p", "hypotheses:=4", status=2).stderr
