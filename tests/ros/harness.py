"""An rclpy client that starts the nodes and talks to them. It shares no code with them."""

import json
import signal
import subprocess
import time
from pathlib import Path

import rclpy
from ament_index_python.packages import get_package_prefix
from diagnostic_msgs.msg import DiagnosticArray
from parallax.msg import FrameStats
from rcl_interfaces.srv import GetParameters, SetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.utilities import get_rmw_implementation_identifier
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, PointCloud2
from stereo_msgs.msg import DisparityImage

ROOT = Path(__file__).parents[2]
PROGRAMS = Path(get_package_prefix("parallax"), "lib", "parallax")
# Only a failing test waits this long; a first build of the kernels on a busy machine fits in.
PATIENCE = 180

IS_FAST_DDS = "fastrtps" in get_rmw_implementation_identifier()

RELIABLE = QoSProfile(depth=50)
BEST_EFFORT = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OK, WARN, ERROR = b"\0", b"\1", b"\2"

TYPES = {
    "disparity": DisparityImage,
    "floor/free_space": LaserScan,
    "floor/obstacles": PointCloud2,
    "floor/scan": LaserScan,
    "points2": PointCloud2,
    "points2_sparse": PointCloud2,
    "stats": FrameStats,
}


def type_of(topic):
    if "/compressed" in topic:
        return CompressedImage
    return CameraInfo if topic.endswith("camera_info") else TYPES.get(topic, Image)


def parameters(program):
    return json.loads(subprocess.check_output([PROGRAMS / program, "--parameters"]))


def nanos(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


class Client:
    def __init__(self, namespace, folder):
        self.namespace = namespace
        self.folder = folder
        self.node = rclpy.create_node(
            "client", namespace=namespace, enable_rosout=False, start_parameter_services=False
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.processes = []
        self.heard = {}
        self.subscriptions = {}
        self.publishers = {}

    def close(self):
        for process in self.processes:
            process.stop()
            print(process.log)
        self.executor.shutdown()
        self.node.destroy_node()

    def start(self, executable, *arguments, **parameters):
        """Starts a node in this namespace, with what launch would pass."""
        command = [PROGRAMS / executable, "--ros-args", "-r", f"__ns:={self.namespace or '/'}"]
        for name, value in parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        return self.run([*command, *arguments], executable.removesuffix("_node"))

    def run(self, command, name, **options):
        """Starts any command that brings up the node `name` in this namespace."""
        self.processes.append(Process(self, command, name, **options))
        return self.processes[-1]

    def wait(self, condition, meanwhile=None, period=0.1):
        """Spins until `condition` gives something, and calls `meanwhile` once a period."""
        deadline, due = time.monotonic() + PATIENCE, 0
        while not (found := condition()):
            assert time.monotonic() < deadline, "timed out"
            for process in self.processes:
                assert process.is_running() or process.may_end, f"{process.name} ended"
            if meanwhile and time.monotonic() >= due:
                meanwhile()
                due = time.monotonic() + period
            self.executor.spin_once(timeout_sec=min(period, 0.02))
        return found

    def listen(self, topic, kind=None, qos=RELIABLE):
        """The growing list of the messages on `topic`."""
        if topic not in self.subscriptions:
            self.heard[topic] = []
            self.subscriptions[topic] = self.node.create_subscription(
                kind or type_of(topic), topic, self.heard[topic].append, qos
            )
        return self.heard[topic]

    def leave(self, topic):
        self.node.destroy_subscription(self.subscriptions.pop(topic))

    def advertise(self, topic, kind, qos=RELIABLE):
        if topic not in self.publishers:
            self.publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self.publishers[topic]

    def publish(self, messages):
        for topic, message in messages.items():
            self.advertise(topic, type(message)).publish(message)

    def outputs(self, topics, stamp):
        """The message with `stamp` of each topic, if all have come."""
        found = [[m for m in self.listen(topic) if nanos(m) == stamp] for topic in topics]
        return all(found) and [messages[-1] for messages in found]

    def exchange(self, send, *topics):
        """Calls `send` until one of the stamps that it returns is answered on all `topics`."""
        stamps = []
        for topic in topics:
            self.listen(topic)

        def answer():
            return next(filter(None, (self.outputs(topics, stamp) for stamp in stamps)), None)

        found = self.wait(answer, lambda: stamps.append(send()), period=0.3)
        return found if len(topics) > 1 else found[0]

    def step(self, send, *topics):
        """Calls `send` once, and waits for its answer. All must have been connected before."""
        stamp = send()
        return self.wait(lambda: self.outputs(topics, stamp))

    def overhear(self, *topics):
        """Waits for a frame that another node sends, and returns its message on each topic."""
        last = [self.listen(topic) for topic in topics][-1]
        return self.wait(
            lambda: next(filter(None, (self.outputs(topics, nanos(m)) for m in last)), None)
        )


class Process:
    """A running node, with its log, diagnostics and parameters."""

    def __init__(self, client, command, name, **options):
        self.client = client
        self.name = f"{client.namespace}/{name}"
        self.may_end = False
        self.services = {}
        self.diagnostics = client.listen("/diagnostics", DiagnosticArray)
        self.log_path = client.folder / f"{client.namespace[1:]}-{len(client.processes)}.log"
        with self.log_path.open("w") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def is_running(self):
        return self.popen.poll() is None

    def ended(self):
        """Waits for the end, and returns the exit status."""
        self.may_end = True
        try:
            return self.popen.wait(PATIENCE)
        finally:
            self.popen.kill()

    def stop(self, how=signal.SIGINT):
        self.popen.send_signal(how)
        return self.ended()

    def logged(self, *words, meanwhile=None):
        """Waits for a line of the log that has all `words`, and returns it."""

        def line():
            lines = self.log.splitlines()
            return next((line for line in lines if all(word in line for word in words)), None)

        return self.client.wait(line, meanwhile)

    def status(self, condition, meanwhile=None, period=0.1):
        """Waits for a new status on /diagnostics that meets `condition`."""
        start = len(self.diagnostics)

        def found():
            statuses = (status for array in self.diagnostics[start:] for status in array.status)
            ours = (status for status in statuses if status.name == f"{self.name}: health")
            return next(filter(condition, ours), None)

        return self.client.wait(found, meanwhile, period)

    def diagnosed(self, level, *words, meanwhile=None, period=0.1):
        """Waits until /diagnostics and the log both say all `words`, and returns the status."""
        status = self.status(
            lambda status: status.level >= level and all(word in status.message for word in words),
            meanwhile,
            period,
        )
        assert status.level == level, status
        self.logged(*words)
        return status

    def call(self, kind, service, **request):
        if is_new := service not in self.services:
            self.services[service] = self.client.node.create_client(kind, f"{self.name}/{service}")
        self.client.wait(self.services[service].service_is_ready)
        # The middleware drops the answer to a client that the node has only half discovered, so
        # the first request is repeated until one is answered.
        futures = []

        def send():
            futures.append(self.services[service].call_async(kind.Request(**request)))

        period = 10 if is_new else PATIENCE
        return self.client.wait(
            lambda: next((f for f in futures if f.done()), None), send, period
        ).result()

    def get(self, *names):
        values = self.call(GetParameters, "get_parameters", names=names).values
        values = [parameter_value_to_python(value) for value in values]
        return values if len(names) > 1 else values[0]

    def set(self, **values):
        """Sets each by itself, and returns the reasons of those that were refused."""
        results = self.call(SetParameters, "set_parameters", parameters=messages(values)).results
        return [result.reason for result in results if not result.successful]

    def set_atomically(self, **values):
        service = "set_parameters_atomically"
        return self.call(SetParametersAtomically, service, parameters=messages(values)).result


def messages(values):
    return [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
