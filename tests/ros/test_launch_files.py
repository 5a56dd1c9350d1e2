"""What the launch files decide, which needs no `ros2` command."""

import re
import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

from harness import PROGRAMS, ROOT, parameters

LAUNCHED = {"demo": "stereo", "replay": "stereo", "stereo_image_proc": "stereo"}


@pytest.fixture
def launch(monkeypatch):
    """A mock of launch and launch_ros, since not every ROS 2 has the real ones."""
    launch = MagicMock()
    for module in ("actions", "conditions", "substitutions", "parameter_descriptions"):
        for package in ("launch", "launch_ros"):
            monkeypatch.setitem(sys.modules, package, launch)
            monkeypatch.setitem(sys.modules, f"{package}.{module}", launch)
    shared = SimpleNamespace(**runpy.run_path(ROOT / "launch/parallax_launch.py"))
    monkeypatch.setitem(sys.modules, "parallax_launch", shared)
    return launch


@pytest.mark.parametrize(
    ("namespace", "fixed_frame", "shown", "asked"),
    [
        ("", "", "parallax_view", "parallax_view"),
        ("/robot/front", "", "robot_front_parallax_view", "robot_front_parallax_view"),
        ("front", "map", "map", None),
    ],
)
def test_rviz_gets_a_frame_that_exists(launch, namespace, fixed_frame, shown, asked):
    given = {"namespace": namespace, "fixed_frame": fixed_frame}
    sys.modules["parallax_launch"].rviz("stereo.rviz")
    launch.OpaqueFunction.call_args.kwargs["function"](SimpleNamespace(launch_configurations=given))
    assert launch.Node.call_args.kwargs["arguments"][-2:] == ["-f", shown]
    assert given.get("view_frame") == asked


@pytest.mark.parametrize(
    ("moved", "kept", "namespace", "given"),
    [
        ("/left/image_raw", "/scan /tf", "/front", ""),
        ("", "/front/left/image_rect /rear/left/image_rect", "/front", ""),
        ("", "/rear/left/image_rect /left/image_rect", "/front", ""),
        ("/rear/right/image_rect /rear/left/camera_info", "/rear/imu", "", ""),
        ("", "/a/image /b/image", "/front", "-p left_image:=/a/image -p right_image:=/b/image"),
        ("/image_raw/compressed", "/tf", "/front", "-p stereo_layout:=top_bottom"),
    ],
)
def test_a_played_camera_moves_only_to_reach_the_node(launch, moved, kept, namespace, given):
    words = f"--ros-args -r __ns:={namespace or '/'} {given} --inputs".split()
    inputs = subprocess.check_output([PROGRAMS / "stereo_node", *words], text=True).split()
    camera_topics = runpy.run_path(ROOT / "launch/replay.launch.py")["camera_topics"]
    expected = {old: namespace + old.removeprefix("/rear") for old in moved.split()}
    assert camera_topics(f"{moved} {kept}".split(), inputs, f"{namespace}/") == expected


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("launch/*.launch.py")), ids=lambda path: path.name
)
def test_launch_arguments_are_the_parameters_and_those_documented(file, launch):
    runpy.run_path(file)["generate_launch_description"]()
    declared = [call.args[0] for call in launch.DeclareLaunchArgument.call_args_list]

    name = file.name.removesuffix(".launch.py")
    expected = [row["name"] for row in parameters(f"{LAUNCHED.get(name, name)}_node")]
    section = (ROOT / "docs/nodes.md").read_text().split("## Launch arguments")[1].split("##")[0]
    for names, files in re.findall(r"^\| (`.*?) \|.*?\| ([\w, ]+) \|[^|]*\|$", section, re.M):
        if files == "all" or name in files.split(", "):
            expected += re.findall(r"`(\w+)`", names)
    assert sorted(declared) == sorted(expected)
