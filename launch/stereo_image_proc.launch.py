"""Takes the place of stereo_image_proc's launch file, and takes its arguments.

Those that are left out get this package's defaults. docs/migration.md lists the differences.
"""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import LogInfo, OpaqueFunction
from launch.substitutions import LaunchConfiguration

from parallax_launch import argument, description, stereo_node

# Upstream's file takes these from the one that includes it, so this one does too.
UPSTREAM = """
    approximate_sync avoid_point_cloud_padding use_color launch_image_proc left_namespace
    right_namespace container stereo_algorithm prefilter_size prefilter_cap correlation_window_size
    min_disparity disparity_range texture_threshold speckle_size speckle_range disp12_max_diff
    uniqueness_ratio P1 P2 sgbm_mode
"""


def decline_container(context: LaunchContext) -> list[Action]:
    if not context.launch_configurations["container"]:
        return []
    return [LogInfo(msg="`container` is ignored: the stereo node runs as a process of its own")]


def generate_launch_description() -> LaunchDescription:
    return description(
        argument("launch_image_proc", "True", "Whether to take raw images and rectify them."),
        argument("container", "", "Ignored, since a container loads only C++ components."),
        OpaqueFunction(function=decline_container),
        *stereo_node({"rectify": LaunchConfiguration("launch_image_proc")}),
        inherited=UPSTREAM.split(),
    )
