"""Plays a bag as `ros2 bag play` does, with that command's arguments. PyPI has no rosbag2."""

import argparse
import contextlib
import importlib
import time

import rclpy
from rclpy.duration import Duration
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock


def play(node, reader, options):
    publishers = {}
    for connection in reader.connections:
        package, _, name = connection.msgtype.split("/")
        # rosbag2 too leaves out the topics whose types are not installed.
        with contextlib.suppress(ModuleNotFoundError):
            kind = getattr(importlib.import_module(f"{package}.msg"), name)
            publishers[connection.topic] = node.create_publisher(kind, connection.topic, 10)
    best_effort = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    clock = node.create_publisher(Clock, "/clock", best_effort)
    while True:
        start = time.monotonic() + options.delay
        for connection, stamp, cdr in reader.messages():
            due = start + (stamp - reader.start_time) / 1e9 / options.rate
            time.sleep(max(0, due - time.monotonic()))
            if options.clock:
                clock.publish(Clock(clock=Time(nanoseconds=stamp).to_msg()))
            if connection.topic in publishers:
                publishers[connection.topic].publish(bytes(cdr))
        if not options.loop:
            break
    for publisher in publishers.values():
        publisher.wait_for_all_acked(Duration(nanoseconds=options.wait_for_all_acked * 10**6))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("bag")
    parser.add_argument("--clock", action="store_true")
    parser.add_argument("--loop", action="store_true")
    parser.add_argument("--rate", type=float, default=1.0)
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--wait-for-all-acked", type=int, default=0)
    parser.add_argument("--remap", nargs="+", default=[])
    options = parser.parse_args()
    ros_arguments = ["--ros-args", *(word for rule in options.remap for word in ("-r", rule))]
    rclpy.init(args=ros_arguments, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    with Reader(options.bag) as reader, contextlib.suppress(KeyboardInterrupt):
        play(rclpy.create_node("player"), reader, options)
    rclpy.shutdown()
