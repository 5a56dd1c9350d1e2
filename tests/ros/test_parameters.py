"""Parameters as ROS users know them. Every node shares this code, so the stereo node stands in."""

import cv2
import numpy as np
import pytest
from rcl_interfaces.msg import ParameterEvent, ParameterType
from rcl_interfaces.srv import DescribeParameters, GetParameterTypes, ListParameters, SetParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy

from harness import ROOT, messages
from sensors import Rig, assert_distance, inner, pixels, wall

UPSTREAM = """
disparity_node:
  ros__parameters:
    stereo_algorithm: 1
    sgbm_mode: 0
    prefilter_size: 9
    prefilter_cap: 31
    correlation_window_size: 15
    min_disparity: 0
    disparity_range: 32
    texture_threshold: 10
    speckle_size: 100
    speckle_range: 4
    disp12_max_diff: 0
    uniqueness_ratio: 15.0
    P1: 200.0
    P2: 400.0
    approximate_sync: true
    approximate_sync_tolerance_seconds: 0.0
    queue_size: 5
    image_transport: raw
    use_image_transport_camera_info: true
    use_system_default_qos: false
    use_sim_time: false
point_cloud_node:
  ros__parameters:
    use_color: false
    avoid_point_cloud_padding: true
"""


def test_parameters_are_listed_and_described(ros):
    node = ros.start("stereo_node")
    names = ["disparity_range", "min_confidence", "preset", "device", "absent"]
    size, confidence, preset, device, absent = node.call(
        DescribeParameters, "describe_parameters", names=names
    ).descriptors

    (sizes,), (confidences,) = size.integer_range, confidence.floating_point_range
    assert (sizes.from_value, sizes.step) == (0, 16)
    assert (confidences.from_value, confidences.to_value) == (0, 1)
    assert preset.additional_constraints == "one of fast, balanced, accurate"
    assert "disparit" in size.description
    assert device.read_only
    assert not size.read_only
    assert absent.type == ParameterType.PARAMETER_NOT_SET
    types = node.call(GetParameterTypes, "get_parameter_types", names=names).types
    assert (
        list(types) == [size.type, confidence.type, preset.type, device.type, 0] == [2, 3, 4, 4, 0]
    )
    assert node.get("disparity_range", "preset", "absent") == [0, "balanced", None]

    top = node.call(ListParameters, "list_parameters", depth=1).result
    assert {*names[:-1], "use_sim_time"} <= set(top.names)
    assert not top.prefixes
    prefix = f"qos_overrides.{ros.namespace}/points2.publisher"
    qos = node.call(ListParameters, "list_parameters", prefixes=[prefix]).result
    assert qos.prefixes == [prefix]
    assert node.get(*qos.names) == ["keep_last", 10, "reliable", "volatile"]


def test_a_change_shows_in_the_next_frame(ros):
    node = ros.start("stereo_node", disparity_range=16)
    rig = Rig(ros, wall(24))
    assert ros.exchange(rig, "disparity").max_disparity == 15

    assert not node.set(disparity_range=64)
    assert_distance(ros.exchange(rig, "depth/image"), 1.0)
    # A whole number will do for a double.
    assert not node.set(min_depth=2)
    assert np.mean(inner(pixels(ros.exchange(rig, "depth/image"))) == -np.inf) > 0.95


def test_a_refusal_gives_its_reason_and_changes_nothing(ros):
    node = ros.start("stereo_node")
    for name, value, reason in [
        ("disparity_range", 50, "in steps of 16"),
        ("disparity_range", 1024, "512"),
        ("disparity_range", "wide", "whole number"),
        ("disparity_range", [64, 128], "a single value"),
        ("min_confidence", float("nan"), "from 0 to 1"),
        ("preset", "quick", "one of fast, balanced, accurate"),
        ("device", "reference", "restart"),
        ("mask_file", "/no/such/mask.png", "/no/such/mask.png"),
        ("disparty_range", 128, "did you mean `disparity_range`?"),
    ]:
        before = node.get(name)
        (refusal,) = node.set(**{name: value})
        assert reason in refusal
        assert node.get(name) == before
    assert_distance(ros.exchange(Rig(ros), "depth/image"), 2.0)


def test_an_atomic_set_is_judged_as_a_whole(ros):
    node = ros.start("stereo_node", min_depth=1.0, max_depth=2.0)
    assert not node.set_atomically(fill_radius=7, disparity_range=50).successful
    assert node.get("fill_radius") != 7
    assert node.set(min_depth=3.0)
    assert node.set_atomically(min_depth=3.0, max_depth=4.0).successful
    assert node.get("min_depth", "max_depth") == [3.0, 4.0]


def test_changes_are_announced(ros):
    events = ros.listen("/parameter_events", ParameterEvent)
    node = ros.start("stereo_node")

    def changes():
        ours = (event for event in events if event.node == node.name)
        changed = (parameter for event in ours for parameter in event.changed_parameters)
        return {parameter.name: parameter_value_to_python(parameter.value) for parameter in changed}

    ros.wait(changes, lambda: node.set(disparity_range=50, fill_radius=7))
    assert changes() == {"fill_radius": 7}


def test_a_misspelt_name_gets_a_suggestion(ros):
    node = ros.start("stereo_node", min_confidense=0)
    node.logged("WARN", "`min_confidense`", "did you mean `min_confidence`?")


def test_a_bad_value_stops_the_start(ros):
    node = ros.start("stereo_node", disparity_range=50)
    assert node.ended() == 2
    assert "`disparity_range`: got `50`" in node.log


def test_wildcard_keys_reach_the_nodes_that_they_match(ros, tmp_path):
    here = ros.namespace
    meant = {
        "/**": ("fill_radius", 1),
        "/**/stereo": ("queue_size", 2),
        f"{here}/*": ("min_disparity", 3),
        f"{here}/**": ("max_depth", 4),
        f"{here}/stereo": ("speckle_range", 5),
        "stereo": ("disparity_range", 96),
    }
    others = dict.fromkeys(
        ["/*", "/stereo", "/elsewhere/**", f"{here}/*/stereo"], ("queue_size", 9)
    )
    path = tmp_path / "ö params.yaml"
    sections = (
        f"{key}:\r\n  ros__parameters:\r\n    {name}: {value}\r\n"
        for key, (name, value) in (meant | others).items()
    )
    path.write_text("\ufeff# As saved on Windows\r\n" + "".join(sections))
    node = ros.start("stereo_node", "--params-file", path, "-p", "speckle_range:=6")

    assert node.get(*(name for name, _ in meant.values())) == [1, 2, 3, 4, 6, 96]


def test_a_file_for_another_node_is_pointed_out(ros, tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("steroe: {ros__parameters: {disparity_range: 128, layers: [a, b]}}")
    node = ros.start("stereo_node", "--params-file", path)
    node.logged("WARN", str(path), "nothing for this node")
    assert node.get("disparity_range") == 0


def test_upstreams_file_loads_and_what_it_cannot_mean_is_said_once(ros, tmp_path):
    path = tmp_path / "upstream.yaml"
    path.write_text(UPSTREAM)
    node = ros.start("stereo_node", "--params-file", path)
    disparity, depth, cloud = ros.exchange(Rig(ros), "disparity", "depth/image", "points2")

    assert_distance(depth, 2.0)
    assert (disparity.max_disparity, cloud.point_step) == (31, 12)
    assert node.get("P1", "P2") == [200, 400]
    assert not node.set(fill_radius=50)
    assert "unknown" not in node.log
    assert sum("P1" in line and "sgm_p1" in line for line in node.log.splitlines()) == 1


def test_qos_overrides_are_honoured(ros):
    left, cloud = f"{ros.namespace}/left/image_rect", f"{ros.namespace}/points2"
    overrides = {
        f"qos_overrides.{left}.subscription.reliability": "best_effort",
        f"qos_overrides.{cloud}.publisher.reliability": "best_effort",
    }
    ros.start("stereo_node", **overrides)
    ros.exchange(Rig(ros), "depth/image")

    def reliability(find, topic):
        (endpoint,) = ros.wait(lambda: find(topic))
        return endpoint.qos_profile.reliability

    inputs, outputs = (
        ros.node.get_subscriptions_info_by_topic,
        ros.node.get_publishers_info_by_topic,
    )
    assert reliability(inputs, left) == ReliabilityPolicy.BEST_EFFORT
    assert reliability(inputs, "right/image_rect") == ReliabilityPolicy.RELIABLE
    assert reliability(outputs, cloud) == ReliabilityPolicy.BEST_EFFORT
    assert reliability(outputs, "disparity") == ReliabilityPolicy.RELIABLE


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_the_shipped_files_load(ros, path):
    node = ros.start("stereo_node", "--params-file", path)
    node.logged("ready on")
    # Those for Nav2 change nothing if the node is given one.
    assert ("parameters: " in node.log) == ("Nav2" not in path.read_text())
    assert "unknown" not in node.log


def test_requests_that_come_at_once_are_all_answered_in_order(ros):
    node = ros.start("stereo_node")
    service = f"{node.name}/set_parameters"
    client = ros.node.create_client(SetParameters, service, qos_profile=QoSProfile(depth=100))
    first = []
    ros.wait(
        lambda: any(answer.done() for answer in first),
        lambda: first.append(client.call_async(SetParameters.Request())),
    )
    requests = (
        SetParameters.Request(parameters=messages({"fill_radius": n})) for n in range(1, 61)
    )
    answers = list(map(client.call_async, requests))
    ros.wait(lambda: all(answer.done() for answer in answers))
    assert all(answer.result().results[0].successful for answer in answers)
    assert node.get("fill_radius") == 60


def test_a_dump_that_is_loaded_leaves_the_preset_its_say(connect):
    def dump(node):
        names = node.call(ListParameters, "list_parameters").result.names
        names = sorted(name for name in names if not name.startswith("qos_overrides"))
        return dict(zip(names, node.get(*names), strict=True))

    stored = dump(connect().start("stereo_node", preset="fast", speckle_support=9))
    node = connect().start("stereo_node", sgm_p1=5)
    assert not node.set(**stored)
    assert dump(node) == stored and "stereo_image_proc's" not in node.log
    assert not node.set(preset="accurate")
    assert dump(node) == dump(connect().start("stereo_node", preset="accurate", speckle_support=9))


def test_a_file_that_is_named_again_is_read_again(ros, tmp_path):
    path = tmp_path / "mask.png"

    def paint(rows):
        mask = np.full((128, 224), 255, np.uint8)
        mask[rows] = 0
        cv2.imwrite(str(path), mask)

    def hidden():
        depth = pixels(ros.exchange(rig, "depth/image"))
        return [bool(np.isnan(half).all()) for half in (depth[:64], depth[64:])]

    paint(slice(0, 64))
    node, rig = ros.start("stereo_node", mask_file=path), Rig(ros)
    assert hidden() == [True, False]
    paint(slice(64, 128))
    assert not node.set(mask_file=str(path))
    assert hidden() == [False, True]
    path.unlink()
    assert node.set(mask_file=str(path)) and not node.set(fill_radius=9)
    assert hidden() == [False, True]
