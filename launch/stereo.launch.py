"""The stereo node."""

from launch import LaunchDescription

from parallax_launch import description, rviz, stereo_node


def generate_launch_description() -> LaunchDescription:
    return description(*rviz("stereo.rviz"), *stereo_node())
