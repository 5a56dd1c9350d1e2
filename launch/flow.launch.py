"""The optical flow node."""

from launch import LaunchDescription

from parallax_launch import description, image_node


def generate_launch_description() -> LaunchDescription:
    return description(*image_node("flow_node"))
