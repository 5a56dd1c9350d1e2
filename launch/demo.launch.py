"""The rendered scene through the stereo node, shown in RViz if that is installed."""

from ament_index_python.packages import get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import SetEnvironmentVariable
from launch.substitutions import EnvironmentVariable, LaunchConfiguration
from launch_ros.actions import Node

from parallax_launch import config, description, node, rviz

PROFILES = "FASTRTPS_DEFAULT_PROFILES_FILE"


def generate_launch_description() -> LaunchDescription:
    profiles = EnvironmentVariable(PROFILES, default_value=config("fastdds_shm.xml"))
    return description(
        SetEnvironmentVariable(PROFILES, profiles),
        Node(
            package="parallax",
            executable="scene_node",
            namespace=LaunchConfiguration("namespace"),
            output="screen",
        ),
        *node("stereo_node"),
        *rviz("stereo.rviz", shown="rviz2" in get_packages_with_prefixes(), fixed_frame="world"),
    )
