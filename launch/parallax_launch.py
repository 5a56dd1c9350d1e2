"""What the launch files share. It is installed as a Python module."""

import difflib
import inspect
import json
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_path
from launch import Action, LaunchContext, LaunchDescription, events, logging, utilities
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

SIDES = ("left", "right")
# These mean the same to every package, so an including file's values hold for ours too.
INHERITED = ("namespace", "use_sim_time", "log_level")
# The exit status of a node that was given a bad argument or parameter.
WRONG_USAGE = 2

# Gives the actions that follow a node, once its command line is known.
Sequel = Callable[[LaunchContext, Node], list[Action]]


def config(name: str) -> str:
    """The path of an installed file of config/."""
    return str(get_package_share_path("parallax") / "config" / name)


def program(name: str) -> str:
    """The path of an installed program."""
    return str(Path(get_package_prefix("parallax"), "lib", "parallax", name))


def ask(*command: str) -> str:
    """What one of our programs prints. Its complaint ends the launch."""
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    return answer.stdout


def argument(name: str, default: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def description(*actions: Action, inherited: Collection[str] = ()) -> LaunchDescription:
    """Scoped, so that our arguments' defaults do not leak into a file that includes ours."""
    actions = (argument("namespace", "", "The namespace of the nodes and their topics."), *actions)
    check = OpaqueFunction(function=take_arguments, args=[actions, {*INHERITED, *inherited}])
    return LaunchDescription([GroupAction([check, *actions])])


def take_arguments(context: LaunchContext, actions: Sequence[Action], inherited: set[str]) -> None:
    """Refuses a misspelt argument, and leaves out the values that were not meant for us."""
    passed = passed_arguments(context)
    if passed is None:
        return
    log = logging.get_logger("parallax")
    declared = {action.name for action in actions if isinstance(action, DeclareLaunchArgument)}
    for name in sorted(passed - declared):
        spellings = {known.lower(): known for known in declared}
        for meant in difflib.get_close_matches(name.lower(), spellings, 1, cutoff=0.75):
            raise ValueError(
                f"unknown launch argument `{name}`; did you mean `{spellings[meant]}`?"
            )
        log.warning(f"`{name}` is no argument of parallax; --show-args lists those")
    for name in sorted(declared - passed - inherited):
        if context.launch_configurations.pop(name, ""):
            log.info(f"leaving `{name}` to the including file; its launch_arguments can pass it on")


def passed_arguments(context: LaunchContext) -> set[str] | None:
    """The names that the command line, or the action that includes this file, passes.

    launch keeps them in one table with all of the including file's own, such as a camera's `device`
    or `baseline`. Only that action tells them apart, and only the call stack leads to it.
    """
    callers = (caller.frame.f_locals.values() for caller in inspect.stack(context=0))
    for value in (value for values in callers for value in values):
        if isinstance(value, IncludeLaunchDescription):
            names = (name for name, _ in value.launch_arguments)
            lists = map(utilities.normalize_to_list_of_substitutions, names)
            return {utilities.perform_substitutions(context, name) for name in lists}
    return None


def end_respawning(event: Any, _: LaunchContext) -> list[Action]:
    """A node that was asked to end, or was given a bad parameter, would only end again."""
    if event.returncode not in (0, WRONG_USAGE):
        return []
    stop = events.process.ShutdownProcess(process_matcher=events.matches_action(event.action))
    return [EmitEvent(event=stop)]


def node(
    executable: str,
    defaults: Mapping[str, Any] | None = None,
    remappings: Sequence[tuple[str, Any]] = (),
    then: Sequel | None = None,
    base_file: Callable[[LaunchContext], str] = lambda _: "",
) -> list[Action]:
    """A node with a launch argument for each of its parameters.

    Arguments beat `params_file`, which beats `base_file`, which beats `defaults`. An argument that
    is left out is not passed on, since it would beat the preset too.
    """
    table = json.loads(ask(program(executable), "--parameters"))

    def start(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        arguments = {
            row["name"]: ParameterValue(
                LaunchConfiguration(row["name"]),
                value_type=str if isinstance(row["default"], str) else None,
            )
            for row in table
            if given[row["name"]]
        }
        # launch_ros would skip a missing file with no more than a warning.
        if given["params_file"] and not Path(given["params_file"]).is_file():
            raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
        layers = defaults, base_file(context), given["params_file"], arguments
        started = Node(
            package="parallax",
            executable=executable,
            namespace=given["namespace"] or None,
            parameters=[layer for layer in layers if layer],
            remappings=remappings,
            ros_arguments=["--log-level", given["log_level"]],
            respawn=IfCondition(given["respawn"]).evaluate(context),
            respawn_delay=1.0,
            on_exit=end_respawning,
            output="screen",
        )
        return [started, OpaqueFunction(function=then, args=[started])] if then else [started]

    return [
        argument("params_file", "", "A ROS 2 params file."),
        argument("log_level", "info", "debug, info, warn, error or fatal."),
        argument("respawn", "false", "Whether to start the node again when it fails."),
        *(argument(row["name"], "", f"{row['meaning']} ({row['values']})") for row in table),
        OpaqueFunction(function=start),
    ]


def known_cameras() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(config("cameras")).glob("*.yaml"))}


def camera_file(context: LaunchContext) -> str:
    """The params file of the camera that the argument `camera` names, if it names one."""
    name, known = context.launch_configurations["camera"].strip().lower(), known_cameras()
    if name and name not in known:
        raise ValueError(f"unknown camera `{name}`; there are {', '.join(known)}")
    return str(known[name]) if name else ""


def stereo_node(
    defaults: Mapping[str, Any] | None = None, then: Sequel | None = None
) -> list[Action]:
    """The stereo node, with each camera's topics in a namespace of its own."""
    remappings = [
        (f"{side}/{topic}", [LaunchConfiguration(f"{side}_namespace"), f"/{topic}"])
        for side in SIDES
        for topic in ("image_raw", "image_rect", "image_rect_color", "camera_info")
    ]
    return [
        *(argument(f"{side}_namespace", side, f"Where the {side} camera is.") for side in SIDES),
        argument("camera", "", f"Takes the topics of one of {', '.join(known_cameras())}."),
        *node("stereo_node", defaults, remappings, then, camera_file),
    ]


def image_node(executable: str) -> list[Action]:
    """A node for one camera."""
    return [
        argument("image", "image", "The topic of the images."),
        *node(executable, remappings=[("image", LaunchConfiguration("image"))]),
    ]


def scene_node(sensor: str) -> Node:
    """The rendered scene, as `sensor` sees it."""
    return Node(
        package="parallax",
        executable="scene_node",
        namespace=LaunchConfiguration("namespace"),
        parameters=[{"sensor": sensor}],
        output="screen",
    )


def rviz(layout: str, shown: bool = False, fixed_frame: str = "") -> list[Action]:
    """RViz in the nodes' namespace, to which the layout's topics are relative.

    It goes before the node, which it asks for an upright frame unless `fixed_frame` names one.
    """

    def start(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        frame = given["fixed_frame"]
        if not frame:
            own = "_".join(filter(None, [*given["namespace"].split("/"), "parallax_view"]))
            frame = given["view_frame"] = given.get("view_frame") or own
        return [
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=["-d", config(layout), "-f", frame],
                parameters=[{"use_sim_time": given.get("use_sim_time", "").lower() == "true"}],
                # DepthCloud looks for this in the root, wherever its images are.
                remappings=[("/depth/camera_info", "depth/camera_info")],
            )
        ]

    return [
        argument("rviz", str(shown).lower(), "Whether to start RViz."),
        argument("fixed_frame", fixed_frame, "RViz's fixed frame, in place of the node's own."),
        OpaqueFunction(function=start, condition=IfCondition(LaunchConfiguration("rviz"))),
    ]
