"""Plays a bag through the live stereo node, on the bag's clock.

The node takes every frame if the device is fast enough. `parallax replay` does so on any device.
"""

import json
import signal
from pathlib import Path
from posixpath import dirname
from typing import Any

from launch import Action, LaunchContext, LaunchDescription, event_handlers, events
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    SetLaunchConfiguration,
    Shutdown,
)
from launch.conditions import IfCondition
from launch_ros.actions import Node

from parallax_launch import (
    WRONG_USAGE,
    argument,
    ask,
    config,
    description,
    program,
    rviz,
    stereo_node,
)

# The node subscribes only once it has found a listener, and the first frames would be lost.
DISCOVERY_SECONDS = "3"
# How long the player waits for its last messages to arrive.
DELIVERY_MILLISECONDS = "5000"
# Of Fast DDS 2, and of Fast DDS 3.
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# These belong to no namespace.
GLOBAL = ("/tf", "/tf_static", "/clock", "/rosout", "/diagnostics", "/parameter_events")


def recorded_topics(context: LaunchContext) -> list[str]:
    bag = context.launch_configurations["bag"]
    if not Path(bag).exists():
        raise FileNotFoundError(f"bag {bag} does not exist")
    return list(json.loads(ask(program("parallax"), "info", "--json", bag))["topics"])


def check_bag(context: LaunchContext) -> None:
    """Before any process starts, since launch leaves one behind that it has only just started."""
    recorded_topics(context)


def camera_topics(topics: list[str], inputs: list[str], namespace: str) -> dict[str, str]:
    """New names for a camera that was recorded in another namespace than the node's."""
    own = [name for name in inputs if name.startswith(namespace) and name not in GLOBAL]
    if inputs[0] not in own:
        return {}
    first = inputs[0].removeprefix(namespace)
    # The node finds out whether the images are raw, so only a camera's folder is sure.
    tail = f"/{dirname(first)}/" if "/" in first else f"/{first}"
    homes = {topic[: topic.rindex(tail) + 1] for topic in topics if tail in topic}
    if len(homes) != 1 or namespace in homes:
        return {}
    home, folders = homes.pop(), tuple(dirname(name).rstrip("/") + "/" for name in own)
    moved = {old: namespace + old.removeprefix(home) for old in topics if old.startswith(home)}
    return {old: new for old, new in moved.items() if new.startswith(folders) and old not in GLOBAL}


def remappings(context: LaunchContext, node: Node) -> list[str]:
    """They bring the bag's camera to the node, and keep an earlier run's outputs apart."""
    given, command = context.launch_configurations, node.process_details["cmd"]
    inputs, outputs = (ask(*command, request).split() for request in ("--inputs", "--outputs"))
    namespace = "/".join(["", *filter(None, given["namespace"].split("/")), ""])
    names = {topic: f"/recorded{topic}" for topic in [*outputs, "/diagnostics", "/rosout"]}
    moved = camera_topics(recorded_topics(context), inputs, namespace)
    names |= {old: names.get(new, new) for old, new in moved.items()}
    return [f"{old}:={new}" for old, new in names.items()]


def transport(context: LaunchContext) -> dict[str, str]:
    """A camera that was best effort is played so, and then needs room for its images."""
    names = [*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"]
    if any(map(context.environment.get, names)) or any(Path().glob("DEFAULT_FAST*_PROFILES.xml")):
        return {}
    is_newer = context.environment.get("ROS_DISTRO") not in ("humble", "iron", "jazzy")
    return {PROFILE_VARIABLES[is_newer]: config("fastdds_shm.xml")}


def play(context: LaunchContext, node: Node) -> list[Action]:
    given = context.launch_configurations
    respawns = IfCondition(given["respawn"]).evaluate(context)
    command = ["ros2", "bag", "play", given["bag"], "--clock", "--rate", given["rate"]]
    command += ["--delay", DISCOVERY_SECONDS, "--wait-for-all-acked", DELIVERY_MILLISECONDS]
    command += ["--remap", *remappings(context, node)]
    if IfCondition(given["loop"]).evaluate(context):
        command.append("--loop")

    def played(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown:
            return []
        if event.returncode:
            raise RuntimeError(f"`ros2 bag play` ended with status {event.returncode}")
        # The node ends once it has processed the frames that wait.
        to_node = events.matches_action(node)
        finish = events.process.SignalProcess(signal_number=signal.SIGALRM, process_matcher=to_node)
        return [EmitEvent(event=finish)]

    def processed(event: Any, context: LaunchContext) -> list[Action]:
        if context.is_shutdown or (respawns and event.returncode not in (0, WRONG_USAGE)):
            return []
        if event.returncode:
            raise RuntimeError(f"the stereo node ended with status {event.returncode}")
        return [Shutdown(reason="the bag has ended")]

    return [
        RegisterEventHandler(event_handlers.OnProcessExit(target_action=node, on_exit=processed)),
        ExecuteProcess(
            cmd=command, additional_env=transport(context), output="screen", on_exit=played
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return description(
        DeclareLaunchArgument("bag", description="The bag's folder or file."),
        argument("loop", "false", "Whether to play it again and again."),
        argument("rate", "1.0", "The speed of play."),
        OpaqueFunction(function=check_bag),
        SetLaunchConfiguration("use_sim_time", "true"),
        SetLaunchConfiguration("playback", "true"),
        *rviz("stereo.rviz"),
        *stereo_node(then=play),
    )
