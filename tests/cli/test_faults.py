"""OpenCL calls that fail, and machines that are not set up well."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import bags

# With `rectify`, these take every kind of transfer.
OUTPUTS = ["-p", "rectify:=true", "--outputs", "disparity,depth/image_raw,points2,left/image_rect"]
TRANSFERS = [
    "clCreateBuffer",
    "clEnqueueMapBuffer",
    "clEnqueueUnmapMemObject",
    "clEnqueueWriteBuffer",
    "clWaitForEvents",
]
OTHER_CALLS = [
    "clGetPlatformIDs",
    "clGetDeviceIDs",
    "clGetDeviceInfo",
    "clCreateContext",
    "clCreateCommandQueue",
    "clCreateProgramWithBinary",
    "clBuildProgram",
    "clCreateKernelsInProgram",
    "clGetKernelInfo",
    "clGetKernelWorkGroupInfo",
    "clSetKernelArg",
    "clEnqueueNDRangeKernel",
    "clGetEventInfo",
    "dead_kernel",
]


@pytest.fixture(scope="module")
def bag(parallax, tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "scene"
    parallax("scene", "--out", path, "--frames", 4, "-p", "width:=160", "-p", "height:=96")
    return path


@pytest.fixture(scope="module")
def sound(parallax, bag):
    parallax("replay", bag, "--out", bag.with_name("sound"), *OUTPUTS)
    return bags.payloads(bag.with_name("sound"))


@pytest.mark.parametrize(
    ("call", "discrete"),
    [(call, False) for call in TRANSFERS + OTHER_CALLS]
    + [(call, True) for call in [*TRANSFERS, "clEnqueueReadBuffer"]],
)
def test_a_failed_call_changes_no_bit(
    parallax, bag, sound, faults, tmp_path, monkeypatch, call, discrete
):
    """The second frame fails, and then `call` does, ever later in the set-up and frames after."""
    if discrete:
        monkeypatch.setenv("DISCRETE", "1")
    out = tmp_path / "out"
    if call == "clCreateProgramWithBinary":
        # Only other drivers' programs are cached, and this run fills that cache.
        monkeypatch.setenv("NOT_POCL", "1")
        parallax("replay", bag, "--out", out, *OUTPUTS)
    for spared in (0, 4, 20, 200):
        (faults / "clFinish").write_text("once 1")
        (faults / call).write_text(f"next {spared}")
        done = parallax("replay", bag, "--out", out, "--force", "--json", *OUTPUTS)
        assert "device_failed" in [found["code"] for found in json.loads(done.stdout)["diagnoses"]]
        assert bags.payloads(out) == sound, spared
        if (faults / call).exists():
            assert spared > 0, "the call was never made"
            break


@pytest.mark.parametrize("call", ["clFinish", "clEnqueueNDRangeKernel", "clCreateContext"])
def test_a_device_that_keeps_failing_leaves_no_output(parallax, bag, faults, tmp_path, call):
    (faults / "clFinish").write_text("once 1")
    (faults / call).write_text("always 1")
    done = parallax("replay", bag, "--out", tmp_path / "out", status=1)
    assert "keeps failing" in done.stderr and "CL_OUT_OF_RESOURCES" in done.stderr
    assert os.listdir(tmp_path) == ["faults"]


@pytest.fixture
def sharpen(parallax, tmp_path):
    """Runs a small job in an environment, checks its result, and returns the finished process."""
    image = np.random.default_rng(0).integers(0, 256, (16, 24), np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), image)
    weights = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]])
    expected = cv2.filter2D(image, -1, weights, borderType=cv2.BORDER_REPLICATE)

    def run(name="out", status=0, **changes):
        environment = {**os.environ, "XDG_CACHE_HOME": None, **changes}
        environment = {name: str(value) for name, value in environment.items() if value}
        out = tmp_path / f"{name}.png"
        words = ["filter", tmp_path / "in.png", out, "-pmode:=convolve", "-pkernel:=sharpen"]
        done = parallax(*words, status=status, env=environment)
        if status == 0:
            np.testing.assert_array_equal(cv2.imread(str(out), cv2.IMREAD_UNCHANGED), expected)
        else:
            assert not out.exists()
        return done

    return run


@pytest.mark.parametrize("call", ["clCreateProgramWithSource", "clEnqueueMapBuffer", "clFinish"])
def test_a_single_job_names_the_call_that_failed(sharpen, faults, tmp_path, call):
    (faults / call).write_text("once 0")
    assert call in sharpen(status=1, HOME=tmp_path).stderr


@pytest.mark.parametrize("home", ["/proc/absent", "/proc"])
def test_a_read_only_home_is_explained_and_the_advice_works(sharpen, tmp_path, home):
    only_pocl = {"HOME": home, "OCL_ICD_VENDORS": "pocl.icd"}
    assert "set XDG_CACHE_HOME" in sharpen(status=1, **only_pocl).stderr
    sharpen(XDG_CACHE_HOME=tmp_path, **only_pocl)


def test_a_missing_home_does_no_harm(sharpen):
    sharpen(HOME=None)


@pytest.mark.parametrize("discrete", [False, True])
def test_a_frame_waits_once(parallax, sound, faults, tmp_path, monkeypatch, discrete):
    """The frames after the first, two alignment checks among them, each call clFinish alone."""
    if discrete:
        monkeypatch.setenv("DISCRETE", "1")
    calls = {}
    for frames in (2, 23):
        bag, log = tmp_path / f"scene{frames}", tmp_path / f"calls{frames}"
        parallax("scene", "--out", bag, "--frames", frames, "-pwidth:=160", "-pheight:=96")
        monkeypatch.setenv("WAITS", str(log))
        parallax("replay", bag, "--out", tmp_path / f"out{frames}", "--outputs", "all")
        calls[frames] = log.read_text().split()
    assert calls[23] == calls[2] + ["clFinish"] * 21


def test_programs_that_start_together_share_a_cache_that_may_be_damaged(sharpen, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: sharpen(name, HOME=tmp_path), "abc"))
    cache = tmp_path / ".cache/parallax"
    whole = {entry: entry.read_bytes() for entry in cache.iterdir()}
    for damage in (lambda _: b"", lambda b: b[:-3], lambda b: b[:34] + bytes(len(b) - 34)):
        for entry, content in whole.items():
            entry.write_bytes(damage(content))
        sharpen(HOME=tmp_path)
        assert all(entry.read_bytes() != damage(content) for entry, content in whole.items())
    shutil.rmtree(cache)
    cache.write_text("not a folder")
    sharpen(HOME=tmp_path)


def test_without_the_opencl_library_help_works_and_the_rest_says_what_to_install(
    parallax, sharpen, bag, tmp_path, monkeypatch
):
    (tmp_path / "libOpenCL.so.1").write_text("This hides the real one, and cannot be loaded.")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)
    assert "replay" in parallax("--help").stdout
    for done in (
        sharpen(status=1),
        parallax("devices", status=1),
        parallax("bench", status=1),
        parallax("replay", bag, "--out", tmp_path / "out", status=1),
    ):
        assert "install ocl-icd-libopencl1" in done.stderr
    parallax("replay", bag, "--out", tmp_path / "out", "-p", "device:=reference")
