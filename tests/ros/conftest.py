"""Fixtures for the tests against running nodes. Run them with `scripts/test ros`."""

import itertools
import os
import signal
import socket
import subprocess

import pytest
import rclpy

from harness import PROGRAMS, Client

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def context(tmp_path_factory):
    on_loopback = [name for _, name in socket.if_nameindex()] == ["lo"]
    if not on_loopback and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") != "LOCALHOST":
        pytest.exit("these tests must not meet a robot's network; run them in scripts/loopback")
    os.environ["ROS_LOG_DIR"] = str(tmp_path_factory.mktemp("ros_log"))
    # A run in the background ignores SIGINT, and the Python programs that it starts would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def connect(context, tmp_path):
    """Makes clients, each in a fresh namespace, and stops all that they started."""
    clients = []

    def make(namespace=None):
        fresh = f"/test{next(NUMBERS)}"
        clients.append(Client(fresh if namespace is None else namespace, tmp_path))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def ros(connect):
    return connect()


@pytest.fixture(scope="session")
def scene_bag(tmp_path_factory):
    """Four small frames of the rendered scene, in the root namespace."""
    bag = tmp_path_factory.mktemp("bags") / "a scene"
    size = ["-p", "width:=240", "-p", "height:=160", "-p", "rate:=5"]
    command = [PROGRAMS / "parallax", "scene", "--out", bag, "--frames", "4", *size]
    subprocess.run(command, check=True)
    return bag


@pytest.fixture(scope="session")
def camera_bag(tmp_path_factory):
    """Thirty colour pairs of 640x480 at 10 Hz. An image is larger than Fast DDS's own segment."""
    bag = tmp_path_factory.mktemp("bags") / "camera"
    subprocess.run([PROGRAMS / "parallax", "scene", "--out", bag, "--frames", "30"], check=True)
    return bag
