"""The time-of-flight node."""

import array
import gzip

import cv2
import numpy as np
from parallax.msg import TofCalibration, TofPacket

from harness import ERROR, LATCHED
from sensors import MILLISECOND, header, pixels, points

OUTPUTS = ("depth/image", "depth/image_raw", "depth/camera_info", "points2")


def check_agreement(depth, depth_mm, info, cloud):
    """Each point projects onto its own pixel through the published lens. Returns the depth."""
    z, xyz = pixels(depth), points(cloud)[0]
    valid = np.isfinite(z)
    assert z.shape == (info.height, info.width) == (424, 512)
    assert np.abs(pixels(depth_mm) - np.where(valid, 1000 * z, 0)).max() <= 0.51
    np.testing.assert_array_equal(xyz[..., 2], np.where(valid, z, np.nan))
    origin, lens = np.zeros(3), (info.k.reshape(3, 3), np.array(info.d))
    projected, _ = cv2.projectPoints(xyz[valid].astype(float), origin, origin, *lens)
    assert np.abs(projected[:, 0] - np.argwhere(valid)[:, ::-1]).max() < 0.6
    return z


def assert_near(z, truth):
    valid = np.isfinite(z)
    assert valid.mean() > 0.6
    assert np.mean(np.abs(z - truth)[valid] > 0.3) < 0.02


class Driver:
    """Publishes a packet each time that it is called."""

    def __init__(self, ros, packet):
        self.ros, self.packet, self.sequence = ros, packet, 0

    def calibrate(self, p0_tables, ir_parameters):
        message = TofCalibration(p0_tables=p0_tables, ir_parameters=ir_parameters)
        self.ros.advertise("calibration", TofCalibration, LATCHED).publish(message)

    def __call__(self):
        self.sequence += 1
        stamp = self.sequence * 33 * MILLISECOND
        packet = TofPacket(header=header(stamp), sequence=self.sequence, data=self.packet)
        self.ros.publish({"packets": packet})
        return stamp


def test_the_simulated_sensor_sees_what_the_left_camera_sees(connect):
    camera = connect()
    camera.start("scene_node", motion="still", rate=1)
    truth, info = camera.overhear("truth/depth", "left/camera_info")
    ros = connect()
    ros.start("scene_node", sensor="tof", motion="still", rate=1)
    node = ros.start("tof_node")
    ir, confidence, sparse, *outputs = ros.overhear("ir", "confidence", "points2_sparse", *OUTPUTS)

    z = check_agreement(*outputs)
    xyz = points(outputs[-1])[0][np.isfinite(z)]
    u, v, _ = np.rint(xyz / xyz[:, 2:] @ info.k.reshape(3, 3).T).astype(int).T
    shared = (u >= 0) & (u < info.width) & (v >= 0) & (v < info.height)
    assert shared.sum() > z.size / 2
    assert_near(xyz[shared, 2], pixels(truth)[v[shared], u[shared]])
    assert pixels(ir)[np.isfinite(z)].mean() > 10
    assert pixels(confidence)[np.isfinite(z)].min() >= 0.5
    assert 1000 < sparse.width < z.size / 2
    assert not node.set(max_depth=3.0)
    ros.wait(lambda: 2.9 < np.nanmax(points(ros.listen("points2")[-1])[0][..., 2]) <= 3.0)


def test_the_stored_packet_matches_its_truth(ros, data):
    def read(name):
        content = data(f"tof/{name}").read_bytes()
        return array.array("B", gzip.decompress(content) if name.endswith(".gz") else content)

    driver = Driver(ros, read("sim_hall.packet.gz"))
    driver.calibrate(read("p0_tables.bin.gz"), read("ir_params.bin"))
    ros.start("tof_node")
    truth = cv2.imread(data("tof/sim_hall.truth.png"), cv2.IMREAD_UNCHANGED)
    assert_near(check_agreement(*ros.exchange(driver, *OUTPUTS)), np.fliplr(truth) / 1000)


def test_bad_input_is_named_and_the_node_carries_on(connect):
    source = connect()
    source.start("scene_node", sensor="tof", rate=1)
    calibrations = source.listen("calibration", TofCalibration, LATCHED)
    packets = source.listen("packets", TofPacket)
    source.wait(lambda: calibrations and packets)
    source.processes[0].stop()
    p0_tables, ir_parameters = calibrations[0].p0_tables, calibrations[0].ir_parameters

    ros = connect()
    node = ros.start("tof_node")
    depths = ros.listen("depth/image")
    driver = Driver(ros, packets[0].data)
    node.diagnosed(ERROR, f"no message arrives on {ros.namespace}/calibration", meanwhile=driver)
    driver.calibrate(p0_tables[:1000], ir_parameters)
    node.diagnosed(ERROR, f"{ros.namespace}/calibration", "1000", meanwhile=driver)
    driver.packet = packets[0].data[:-16]
    driver()
    driver.calibrate(p0_tables, ir_parameters)
    node.diagnosed(ERROR, f"{ros.namespace}/packets", "2984944", meanwhile=driver)
    assert not depths

    driver.packet = packets[0].data
    depth, before = ros.exchange(driver, "depth/image", "stats")
    assert np.isfinite(pixels(depth)).mean() > 0.6
    driver.sequence += 7
    assert ros.exchange(driver, "stats").missing_packets == before.missing_packets + 7
    node.logged("WARN", "skip 7")
