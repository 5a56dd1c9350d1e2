"""The time-of-flight node, fed by a driver or by the simulated sensor."""

from launch import LaunchDescription
from launch.actions import GroupAction, SetLaunchConfiguration
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration

from parallax_launch import argument, description, node, rviz, scene_node


def generate_launch_description() -> LaunchDescription:
    simulation = [scene_node("tof"), SetLaunchConfiguration("fixed_frame", "world")]
    return description(
        argument("simulate", "false", "Whether to start a simulated sensor in the rendered scene."),
        GroupAction(
            simulation, scoped=False, condition=IfCondition(LaunchConfiguration("simulate"))
        ),
        *rviz("tof.rviz"),
        *node("tof_node"),
    )
