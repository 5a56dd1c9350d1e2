"""The time-of-flight node."""

from launch import LaunchDescription

from parallax_launch import description, node, rviz


def generate_launch_description() -> LaunchDescription:
    return description(*node("tof_node"), *rviz("tof.rviz"))
