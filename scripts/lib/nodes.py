"""What the scripts that drive nodes share."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import rclpy


def start_client() -> None:
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)


@contextmanager
def running(program: str, parameters: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    words = (word for parameter in parameters for word in ("-p", parameter))
    with subprocess.Popen([program, "--ros-args", *words]) as process:
        try:
            yield process
        finally:
            process.terminate()
