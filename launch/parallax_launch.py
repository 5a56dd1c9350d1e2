"""What the launch files share. It is installed as a Python module."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    OpaqueFunction,
    SetEnvironmentVariable,
)
from launch.conditions import IfCondition
from launch.substitutions import EnvironmentVariable, LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

SIDES = ("left", "right")


def config(name: str) -> str:
    """The path of an installed file of config/."""
    return str(get_package_share_path("parallax") / "config" / name)


def argument(name: str, default: str, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def description(*actions: Action) -> LaunchDescription:
    """Scoped, so that our arguments' defaults do not leak into a file that includes ours."""
    namespace = argument("namespace", "", "The namespace of the nodes and their topics.")
    return LaunchDescription([GroupAction([namespace, *actions])])


def node(
    executable: str,
    defaults: Mapping[str, Any] | None = None,
    remappings: Sequence[tuple[str, Any]] = (),
) -> list[Action]:
    """A node with a launch argument for each of its parameters.

    Arguments beat `params_file`, which beats `defaults`. An argument that is left out is not
    passed on, since it would beat the preset too.
    """
    program = Path(get_package_prefix("parallax"), "lib", "parallax", executable)
    table = json.loads(subprocess.check_output([program, "--parameters"]))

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
        return [
            Node(
                package="parallax",
                executable=executable,
                namespace=given["namespace"] or None,
                parameters=[
                    layer for layer in (defaults, given["params_file"], arguments) if layer
                ],
                remappings=remappings,
                ros_arguments=["--log-level", given["log_level"]],
                respawn=IfCondition(given["respawn"]).evaluate(context),
                respawn_delay=1.0,
                output="screen",
            )
        ]

    return [
        argument("params_file", "", "A ROS 2 params file."),
        argument("log_level", "info", "debug, info, warn, error or fatal."),
        argument("respawn", "false", "Whether to start the node again when it fails."),
        *(argument(row["name"], "", f"{row['meaning']} ({row['values']})") for row in table),
        OpaqueFunction(function=start),
    ]


def stereo_node(defaults: Mapping[str, Any] | None = None) -> list[Action]:
    """The stereo node, with each camera's topics in a namespace of its own."""
    remappings = [
        (f"{side}/{topic}", [LaunchConfiguration(f"{side}_namespace"), f"/{topic}"])
        for side in SIDES
        for topic in ("image_raw", "image_rect", "image_rect_color", "camera_info")
    ]
    return [
        *(argument(f"{side}_namespace", side, f"Where the {side} camera is.") for side in SIDES),
        *node("stereo_node", defaults, remappings),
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


def shared_memory() -> Action:
    """Gives the nodes that follow our Fast DDS profile, unless the user has named another."""
    name = "FASTRTPS_DEFAULT_PROFILES_FILE"
    path = EnvironmentVariable(name, default_value=config("fastdds_shm.xml"))
    return SetEnvironmentVariable(name, path)


def rviz(layout: str, shown: bool = False, fixed_frame: str = "base_link") -> list[Action]:
    """RViz in the nodes' namespace, to which the layout's topics are relative."""

    def start(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        return [
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=["-d", config(layout), "-f", given["fixed_frame"]],
                parameters=[{"use_sim_time": given["use_sim_time"].lower() == "true"}],
            )
        ]

    return [
        argument("rviz", str(shown).lower(), "Whether to start RViz."),
        argument("fixed_frame", fixed_frame, "RViz's fixed frame."),
        OpaqueFunction(function=start, condition=IfCondition(LaunchConfiguration("rviz"))),
    ]
