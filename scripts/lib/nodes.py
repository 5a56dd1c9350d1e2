"""What the scripts that drive nodes share."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy
from ament_index_python.packages import get_package_share_path


def start_client() -> None:
    """Starts rclpy. This process and the nodes that it starts get room for large messages."""
    profiles = get_package_share_path("parallax") / "config/fastdds_shm.xml"
    os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(profiles)
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)


@contextmanager
def running(program: str, parameters: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    words = (word for parameter in parameters for word in ("-p", parameter))
    with subprocess.Popen([program, "--ros-args", *words]) as process:
        try:
            yield process
        finally:
            process.terminate()
