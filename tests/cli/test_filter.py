"""`parallax filter` against SciPy, OpenCV and Pillow, borders included."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

COLOR = np.random.default_rng(1).integers(0, 256, (45, 67, 3), dtype=np.uint8)
COLOR[10:30, 20:] //= 8
GREY = COLOR[..., 1]


def box(image, radius, passes=5):
    size = (2 * radius + 1,) * 2 + (1,) * (image.ndim - 2)
    inside = ndimage.uniform_filter(np.ones(image.shape), size, mode="constant")
    for _ in range(passes):
        image = ndimage.uniform_filter(image.astype(float), size, mode="constant") / inside
    return image


def correlate(image, weights):
    weights = np.array(weights, float)
    weights = weights.reshape(weights.shape + (1,) * (image.ndim - 2))
    return ndimage.correlate(image.astype(float), weights, mode="nearest")


def assert_within_a_level(got, expected):
    assert got.shape == expected.shape
    assert np.abs(got - np.clip(expected, 0, 255)).max() <= 0.51


@pytest.fixture
def filtered(parallax, tmp_path):
    """Filters an array, and returns what each output file holds."""

    def run(image, out="out.png", **parameters):
        Image.fromarray(image).save(tmp_path / "in.png")
        flags = [f"-p{name}:={value}" for name, value in parameters.items()]
        parallax("filter", tmp_path / "in.png", tmp_path / "out" / out, *flags)
        paths = sorted((tmp_path / "out").iterdir())
        images = [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths]
        return [image[..., ::-1] if image.ndim == 3 else image for image in images]

    return run


@pytest.mark.parametrize("device", ["auto", "reference"])
@pytest.mark.parametrize("image", [GREY, COLOR], ids=["grey", "colour"])
class TestAgainstScipy:
    @pytest.mark.parametrize("radius", [2, 30])
    def test_box(self, filtered, device, image, radius):
        (got,) = filtered(image, device=device, mode="box", radius=radius)
        assert_within_a_level(got, box(image, radius))

    def test_dog(self, filtered, device, image):
        (got,) = filtered(image, device=device, mode="dog", radius=1, outer_radius=4)
        assert_within_a_level(got, 128 + box(image, 4) - box(image, 1))

    def test_stack_as_floats(self, filtered, device, image):
        got = filtered(image, "d.pfm", device=device, mode="dog_stack")
        expected = np.diff([box(image, radius) for radius in (2, 3, 5, 8)], axis=0)
        np.testing.assert_allclose(got, expected, atol=0.01)

    def test_kernel_file(self, filtered, device, image, tmp_path):
        weights = np.random.default_rng(2).uniform(-0.03, 0.08, (7, 5))
        np.savetxt(tmp_path / "é k.TXT", weights, delimiter=", ", newline="\r\n", header="random")
        (got,) = filtered(image, device=device, mode="convolve", kernel_file=tmp_path / "é k.TXT")
        assert_within_a_level(got, correlate(image, weights))


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("gaussian", lambda i: cv2.GaussianBlur(i, (9, 9), 1.7, borderType=cv2.BORDER_REPLICATE)),
        ("sobel", lambda i: cv2.Sobel(i, -1, 1, 0, borderType=cv2.BORDER_REPLICATE)),
        ("sobel_y", lambda i: cv2.Sobel(i, -1, 0, 1, borderType=cv2.BORDER_REPLICATE)),
        ("sharpen", lambda i: i - cv2.Laplacian(i, -1, borderType=cv2.BORDER_REPLICATE)),
    ],
)
def test_named_kernels_are_opencvs(filtered, kernel, expected):
    (got,) = filtered(GREY, "out.pfm", mode="convolve", kernel=kernel, radius=4)
    np.testing.assert_allclose(got, expected(GREY.astype(np.float32)), atol=0.01)


def test_sixteen_bits_keep_their_scale(filtered):
    (got,) = filtered(GREY.astype(np.uint16) * 16, "out.pfm", device="reference", radius=0)
    np.testing.assert_allclose(got, GREY * (16 / 257), atol=1e-4)


@pytest.mark.parametrize("extension", ["PNG", "jpg", "bmp", "ppm", "tiff"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_formats(parallax, tmp_path, extension, mode):
    source, target = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    Image.fromarray(box(COLOR, 2).astype(np.uint8)).convert(mode).save(source, subsampling=0)
    parallax("filter", source, target, "-pradius:=0", "-pdevice:=reference")
    before, after = (np.array(Image.open(path).convert("RGB"), int) for path in (source, target))
    assert np.abs(before - after).mean() <= (1 if extension == "jpg" else 0)


@pytest.mark.parametrize("mode", ["P", "RGBA", "LA", "1"])
def test_palette_and_alpha_pngs(parallax, tmp_path, mode):
    image = Image.fromarray(COLOR).convert(mode)
    image.save(tmp_path / "in.png")
    done = parallax("filter", tmp_path / "in.png", "-", "-pradius:=0", text=False)
    assert np.array_equal(Image.open(io.BytesIO(done.stdout)), image.convert("RGB"))


def test_pipes(parallax):
    ppm = b"P6\n# typed\n67 45\n255\n" + COLOR.tobytes()
    done = parallax("filter", "-", "-", input=ppm, text=False)
    assert_within_a_level(np.array(Image.open(io.BytesIO(done.stdout))), box(COLOR, 2))


@pytest.mark.parametrize(
    ("name", "out", "flags", "status", "cause"),
    [
        ("in.png", "o.png", ["-pmode:=convolve", "-pkernel_file:=ragged.txt"], 1, "line 2"),
        ("in.png", "o.png", ["-pmode:=convolve", "-pkernel_file:=absent.txt"], 1, "absent.txt"),
        ("in.png", "o.png", ["-poutput:=float"], 2, ".pfm"),
        ("in.png", "o.gif", [], 2, "OUT must end in"),
        ("ragged.txt", "o.png", [], 1, "not a PNG"),
        ("cut.jpg", "o.png", [], 1, "cut off"),
        ("huge.ppm", "o.png", [], 1, "the limits are"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(
    parallax, tmp_path, name, out, flags, status, cause
):
    Image.fromarray(COLOR).save(tmp_path / "in.png")
    (tmp_path / "ragged.txt").write_text("1 2 1\n1 1\n1 2 1\n")
    (tmp_path / "cut.jpg").write_bytes(cv2.imencode(".jpg", COLOR)[1].tobytes()[:-500])
    (tmp_path / "huge.ppm").write_bytes(b"P6 30000 30000 255\n")
    done = parallax("filter", name, f"new/{out}", *flags, status=status, cwd=tmp_path)
    assert cause in done.stderr
    assert not (tmp_path / "new").exists()
