"""No command harms a file of the user's, and none leaves anything stale or hidden behind."""

import os
import shutil
import signal
import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest

from bags import header, image, on, read, write
from processes import snapshot
from walls import START, pair, recording

CALIB = "cam0=[200 0 64; 0 200 24; 0 0 1]\ncam1=[200 0 64; 0 200 24; 0 0 1]\nbaseline=100\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with a pair, its calibration and a bag."""
    monkeypatch.chdir(tmp_path)
    for name, pixels in zip(("left.png", "right.png"), pair(), strict=True):
        cv2.imwrite(name, pixels)
    (tmp_path / "calib.txt").write_text(CALIB + "width=128\nheight=48\n")
    write(tmp_path / "in", recording(3))
    return tmp_path


@pytest.fixture
def run(parallax):
    return lambda line, **options: parallax(*line.split(), **options)


@pytest.fixture
def refused(run, folder):
    """Runs a command that must fail and change nothing. Returns its error."""

    def check(line, status=1):
        before = snapshot(folder), sorted(folder.rglob("*"))
        error = run(line, status=status).stderr
        assert (snapshot(folder), sorted(folder.rglob("*"))) == before
        return error

    return check


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in snapshot(folder))


def test_a_sensors_own_files_and_the_inputs_stay(run, refused, folder):
    cv2.imwrite("depth.png", np.full((48, 128), 2500, np.uint16))
    assert "depth.png" in refused("stereo left.png right.png --calib calib.txt --out .")
    assert "input" in refused("filter depth.png depth.png")
    assert "input" in refused("filter depth.png absent/../depth.png")
    assert "not replaced" in refused("filter left.png depth.png")
    shutil.copy("left.png", "flow.png")
    assert "input" in refused("flow flow.png right.png --out .")

    # An earlier output is an input like any other.
    rectify = "--calib calib.txt -p rectify:=true --out out"
    run(f"stereo left.png right.png {rectify}")
    assert "input" in refused(f"stereo out/left_rect.png out/right_rect.png {rectify}")
    run("stereo out/left_rect.png out/right_rect.png --out out")
    assert "left_rect.png" in names(folder / "out")


RERUNS = {
    "stereo": [
        "stereo left.png right.png --calib calib.txt --stages --out OUT",
        "stereo right.png left.png --out OUT",
    ],
    "flow": ["flow left.png right.png left.png --out OUT", "flow left.png right.png --out OUT"],
    "stack": ["filter left.png OUT/d.png -p mode:=dog_stack", "filter left.png OUT/d.png"],
    "export": [
        "replay in --out bag --force --export OUT --outputs all",
        "replay in --out bag --force --export OUT --duration 0.05",
    ],
    "compare": ["compare a b --max-difference 9 --out OUT", "compare a a --out OUT"],
}


@pytest.mark.parametrize("command", RERUNS)
def test_a_second_run_leaves_nothing_of_the_first(run, folder, command):
    for name, level in ("a", 1), ("b", 2):
        write(folder / name, [("/image", 0, image(0, np.full((4, 4), level, np.uint8), "mono8"))])
    first, second = RERUNS[command]
    run(first.replace("OUT", "used"))
    assert names(folder / "used")
    for out in "used", "fresh":
        (folder / out).mkdir(exist_ok=True)
        (folder / out / "notes.txt").write_text("mine")
        run(second.replace("OUT", out))
    assert subprocess.run(["diff", "-r", "used", "fresh"]).returncode == 0


def test_other_results_in_a_folder_stay(run, folder):
    run("filter left.png out/a.png")
    run("filter left.png out/b.png")
    run("flow left.png right.png --out out")
    assert names(folder / "out") == ["a.png", "b.png", "flow.flo", "flow.png"]


def test_a_file_system_without_attributes_does_as_well(binary, folder):
    (folder / "stick").mkdir()
    isolated = ["unshare", "--mount", "--map-root-user", "sh", "-ec"]
    mount = "mount -t ramfs ramfs stick"
    if subprocess.run([*isolated, mount]).returncode:
        pytest.skip("this system lets no test mount a file system")
    flow = f"'{binary}' flow --out stick left.png right.png"
    script = f"{mount}; {flow} left.png; {flow}; {flow}; ls stick; echo >>stick/flow.png; ! {flow}"
    assert subprocess.check_output([*isolated, script]).split() == [b"flow.flo", b"flow.png"]


def test_force_replaces_our_own_bag_and_nothing_else(run, refused, folder):
    recorded = next((folder / "in").glob("*.mcap"))
    (folder / "loose").mkdir()
    shutil.copy(recorded, "loose/drive.mcap")
    shutil.copytree("in", "recording")
    for out in "loose", "loose/drive.mcap", "recording":
        assert "not even --force" in refused(f"replay in --out {out} --force")
        refused(f"scene --frames 1 --out {out} --force")

    run("replay in --out out")
    shutil.copy(recorded, "out/drive.mcap")
    shutil.copy("out/out_0.mcap", "out/kept.mcap")
    run("replay in --out out --force --duration 0.05")
    assert names(folder / "out") == ["drive.mcap", "kept.mcap", "metadata.yaml", "out_0.mcap"]
    assert len(on(read(folder / "out"), "/disparity")) == 1


def test_force_finds_the_input_by_any_road(run, refused, folder):
    run("scene --out room --frames 1 -p width:=64 -p height:=64")
    (folder / "link").symlink_to("room")
    (folder / "linked").mkdir()
    for path in (folder / "room").iterdir():
        (folder / "linked" / path.name).symlink_to(path)
    for source, out in [
        ("room", "absent/../room"),
        ("room", "link"),
        ("link", "room"),
        ("linked", "room"),
        ("linked/room_0.mcap", "room"),
        ("room", "absent/../room/room_0.mcap"),
        ("linked", "room/room_0.mcap"),
    ]:
        assert "change the input" in refused(f"replay {source} --out {out} --force", status=2)


@pytest.mark.parametrize(("out", "export"), [("R", "R/pictures"), ("R/bag", "R"), ("R", "R")])
def test_the_bag_and_the_export_may_share_a_folder(run, folder, out, export):
    for force in "", "--force":
        run(f"replay in --out {out} --export {export} {force}")
        assert len(on(read(folder / out), "/depth/image")) == 3
        assert len(names(folder / export / "points2")) == 3


def test_frames_with_equal_stamps_are_all_exported(run, folder):
    frozen = [e._replace(message=replace(e.message, header=header(START))) for e in recording(3)]
    write(folder / "frozen", frozen)
    run("replay frozen --out out --export pictures")
    files = snapshot(folder / "pictures/disparity_color")
    assert sorted(path.stem[14:] for path in files) == ["", "_2", "_3"]
    assert len(set(files.values())) == 3


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize(
    "line",
    ["stereo left.png right.png --out new/out", "replay packed --out new/out --export new/x"],
)
def test_a_signal_leaves_nothing_hidden_or_unpacked(binary, folder, faults, line, how):
    write(folder / "packed", recording(3), "SQLITE3", "FILE")
    (folder / "tmp").mkdir()
    (faults / "clFinish").write_text("hang 0")
    before = sorted(folder.rglob("*"))
    with subprocess.Popen(
        [binary, *line.split()],
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        preexec_fn=lambda: signal.signal(how, signal.SIG_DFL),
    ) as process:
        while not any(folder.glob(".parallax-*")):
            assert process.poll() is None
            time.sleep(0.01)
        # A replay takes the first for a request to close its bag, which the hang prevents.
        while process.poll() is None:
            process.send_signal(how)
            time.sleep(0.2)
    assert sorted(folder.rglob("*")) == before
