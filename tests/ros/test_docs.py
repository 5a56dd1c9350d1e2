"""Holds the reference pages and the RViz layouts to the nodes.

PARALLAX_UPDATE_DOCS=1 rewrites the tables of docs/parameters.md.
"""

import json
import os
import re
import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import yaml

from harness import PROGRAMS, ROOT

NODES = ("stereo_node", "flow_node", "filter_node", "tof_node", "scene_node")


def parameters(program):
    return json.loads(subprocess.check_output([PROGRAMS / program, "--parameters"]))


def table(rows):
    lines = ["| Name | Default | Values | Meaning |", "|---|---|---|---|"]
    for row in rows:
        default = json.dumps(row["default"]).strip('"')
        meaning = row["meaning"] + " Read at start." * row["start_only"]
        cells = [f"`{row['name']}`", default and f"`{default}`", row["values"], meaning]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def test_the_parameter_reference_is_the_nodes_own():
    rows = {program: parameters(program) for program in NODES}
    shared = [row for row in rows[NODES[0]] if all(row in rows[other] for other in NODES[:4])]
    sections = {"Every processing node": shared}
    sections |= {f"`{name}`": [row for row in rows[name] if row not in shared] for name in NODES}
    tables = "".join(f"\n## {title}\n\n{table(rows)}\n" for title, rows in sections.items())

    page = ROOT / "docs/parameters.md"
    expected = page.read_text().partition("\n## ")[0] + tables
    if os.environ.get("PARALLAX_UPDATE_DOCS"):
        page.write_text(expected)
    assert page.read_text() == expected


LAUNCHED = {"demo": "stereo", "replay": "stereo", "stereo_image_proc": "stereo"}


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob("launch/*.launch.py")), ids=lambda path: path.name
)
def test_launch_arguments_are_the_parameters_and_those_documented(file, monkeypatch):
    """The arguments are recorded by a mock of launch, since not every ROS 2 has the real one."""
    launch = MagicMock()
    for module in ("actions", "conditions", "substitutions", "parameter_descriptions"):
        for package in ("launch", "launch_ros"):
            monkeypatch.setitem(sys.modules, package, launch)
            monkeypatch.setitem(sys.modules, f"{package}.{module}", launch)
    shared = SimpleNamespace(**runpy.run_path(ROOT / "launch/parallax_launch.py"))
    monkeypatch.setitem(sys.modules, "parallax_launch", shared)
    runpy.run_path(file)["generate_launch_description"]()
    declared = [call.args[0] for call in launch.DeclareLaunchArgument.call_args_list]

    name = file.name.removesuffix(".launch.py")
    expected = [row["name"] for row in parameters(f"{LAUNCHED.get(name, name)}_node")]
    section = (ROOT / "docs/nodes.md").read_text().split("## Launch arguments")[1].split("##")[0]
    for names, files in re.findall(r"^\| (`.*?) \|.*?\| ([\w, ]+) \|[^|]*\|$", section, re.M):
        if files == "all" or name in files.split(", "):
            expected += re.findall(r"`(\w+)`", names)
    assert sorted(declared) == sorted(expected)


@pytest.mark.parametrize("name", ["stereo", "flow", "filter", "tof"])
def test_every_output_is_documented_and_every_display_has_one(ros, name):
    node = ros.start(f"{name}_node")
    node.status(lambda _: True)

    def topics():
        if (name, ros.namespace) not in ros.node.get_node_names_and_namespaces():
            return None
        found = dict(ros.node.get_publisher_names_and_types_by_node(name, ros.namespace))
        return "/diagnostics" in found and found

    offered = {
        topic.removeprefix(f"{ros.namespace}/"): t for topic, (t,) in ros.wait(topics).items()
    }
    page = (ROOT / "docs/nodes.md").read_text()
    assert set(offered) <= set(re.findall(r"`([\w/]+)`", page))
    for layout in ROOT.glob(f"config/{name}.rviz"):
        for display in yaml.safe_load(layout.read_text())["Visualization Manager"]["Displays"]:
            kind = display["Class"].split("/")[1]
            if kind == "DepthCloud":
                assert offered[display["Depth Map Topic"]] == "sensor_msgs/msg/Image"
            elif "Topic" in display:
                assert offered[display["Topic"]["Value"]] == f"sensor_msgs/msg/{kind}"
