"""Holds the reference pages and the RViz layouts to the nodes.

PARALLAX_UPDATE_DOCS=1 rewrites the rows of docs/parameters.md. A new parameter first needs its
name in a row there, under the heading that it belongs to.
"""

import json
import os
import re

import pytest
import yaml

from harness import ROOT, parameters

NODES = ("stereo_node", "flow_node", "filter_node", "tof_node", "scene_node")


def line(row):
    default = json.dumps(row["default"]).strip('"')
    meaning = row["meaning"] + " Read at start." * row["start_only"]
    cells = [f"`{row['name']}`", default and f"`{default}`", row["values"], meaning]
    return f"| {' | '.join(cells)} |"


def test_the_parameter_reference_is_the_nodes_own():
    """Each section's heading, or its first lines, name the nodes that it is about."""
    page = ROOT / "docs/parameters.md"
    rows = {program: {row["name"]: row for row in parameters(program)} for program in NODES}
    unlisted = {(program, name) for program in NODES for name in rows[program]}
    sections = re.split(r"(?m)^(?=## )", page.read_text())
    for place, section in enumerate(sections[1:], 1):
        programs = re.findall(r"`(\w+_node)`", section.split("\n|")[0])
        for old, name in re.findall(r"(?m)^(\| `(\w+)` \|.*)$", section):
            (new,) = {line(rows[program][name]) for program in programs}
            sections[place] = sections[place].replace(old, new)
            for program in programs:
                unlisted.remove((program, name))
    assert not unlisted

    if os.environ.get("PARALLAX_UPDATE_DOCS"):
        page.write_text("".join(sections))
    assert page.read_text() == "".join(sections)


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
