"""The rendered scene through the stereo node, shown in RViz if that is installed."""

from ament_index_python.packages import get_packages_with_prefixes
from launch import LaunchDescription

from parallax_launch import description, node, rviz, scene_node


def generate_launch_description() -> LaunchDescription:
    return description(
        scene_node("stereo"),
        *rviz("stereo.rviz", shown="rviz2" in get_packages_with_prefixes(), fixed_frame="world"),
        *node("stereo_node"),
    )
