"""Takes the place of stereo_image_proc's launch file, and takes its arguments.

Those that are left out get this package's defaults. docs/migration.md lists the differences.
"""

from launch import LaunchDescription
from launch.actions import LogInfo
from launch.conditions import LaunchConfigurationNotEquals
from launch.substitutions import LaunchConfiguration

from parallax_launch import argument, description, stereo_node


def generate_launch_description() -> LaunchDescription:
    return description(
        argument("launch_image_proc", "True", "Whether to take raw images and rectify them."),
        argument("container", "", "Ignored, since a container loads only C++ components."),
        LogInfo(
            msg="`container` is ignored: the stereo node runs as a process of its own",
            condition=LaunchConfigurationNotEquals("container", ""),
        ),
        *stereo_node({"rectify": LaunchConfiguration("launch_image_proc")}),
    )
