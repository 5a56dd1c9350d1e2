"""Plays a bag through the live stereo node, on the bag's clock.

A live node drops frames when it falls behind. `parallax replay` processes every one.
"""

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetLaunchConfiguration,
    Shutdown,
    TimerAction,
)
from launch.conditions import IfCondition

from parallax_launch import argument, description, rviz, stereo_node

# The node subscribes only once it has found a listener, and the first frames would be lost.
DISCOVERY_SECONDS = "3"


def play(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    command = ["ros2", "bag", "play", given["bag"], "--clock", "--rate", given["rate"]]
    command += ["--delay", DISCOVERY_SECONDS]
    if IfCondition(given["loop"]).evaluate(context):
        command.append("--loop")
    finish = TimerAction(period=2.0, actions=[Shutdown(reason="the bag has ended")])
    return [ExecuteProcess(cmd=command, output="screen", on_exit=[finish])]


def generate_launch_description() -> LaunchDescription:
    return description(
        DeclareLaunchArgument("bag", description="The bag's folder or file."),
        argument("loop", "false", "Whether to play it again and again."),
        argument("rate", "1.0", "The speed of play."),
        SetLaunchConfiguration("use_sim_time", "true"),
        *stereo_node(),
        *rviz("stereo.rviz"),
        OpaqueFunction(function=play),
    )
