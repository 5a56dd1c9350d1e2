"""The image filter node."""

from launch import LaunchDescription

from parallax_launch import description, image_node


def generate_launch_description() -> LaunchDescription:
    return description(*image_node("filter_node"))
