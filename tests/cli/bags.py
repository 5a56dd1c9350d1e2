"""Bags read and written by `rosbags`, which shares no code with parallax."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

TYPES = get_typestore(Stores.ROS2_JAZZY)
for definition in (Path(__file__).parents[2] / "msg").glob("*.msg"):
    TYPES.register(get_types_from_msg(definition.read_text(), f"parallax/msg/{definition.stem}"))

SECOND = 1_000_000_000
# Of the fixture `scene_bag`.
FRAMES = 6


class Entry(NamedTuple):
    topic: str
    time: int
    message: Any
    """A message, or a type's name and bytes that need not be one."""


def read(path):
    """Every message, decoded by the schemas in the bag itself."""
    with AnyReader([path]) as reader:
        return [
            Entry(connection.topic, time, reader.deserialize(data, connection.msgtype))
            for connection, time, data in reader.messages()
        ]


def payloads(path):
    with AnyReader([path]) as reader:
        return sorted((c.topic, time, bytes(data)) for c, time, data in reader.messages())


def write(path, entries, storage="MCAP", compression="NONE"):
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in entries:
            if not isinstance(message, tuple):
                message = message.__msgtype__, TYPES.serialize_cdr(message, message.__msgtype__)
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message[0], typestore=TYPES)
            writer.write(connections[topic], time, message[1])
    return path


def on(entries, topic):
    return [entry.message for entry in entries if entry.topic == topic]


def stamp(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def header(nanoseconds, frame_id="optical"):
    time = TYPES.types["builtin_interfaces/msg/Time"](*divmod(nanoseconds, SECOND))
    return TYPES.types["std_msgs/msg/Header"](time, frame_id)


def delayed(entry, nanoseconds):
    """The entry, recorded and stamped that much later."""
    message = entry.message
    if hasattr(message, "header"):
        later = header(stamp(message) + nanoseconds, message.header.frame_id)
        message = replace(message, header=later)
    return Entry(entry.topic, entry.time + nanoseconds, message)


def image(nanoseconds, array, encoding):
    data = np.ascontiguousarray(array).view(np.uint8).reshape(len(array), -1)
    height, width = array.shape[:2]
    fields = header(nanoseconds), height, width, encoding, 0, data.shape[1], data.ravel()
    return TYPES.types["sensor_msgs/msg/Image"](*fields)


def pixels(message):
    kind = {"32F": np.float32, "16U": np.uint16}.get(message.encoding[:3], np.uint8)
    return message.data.copy().view(kind).reshape(message.height, message.width, -1).squeeze()
