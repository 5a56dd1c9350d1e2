"""The filter node, against OpenCV."""

import itertools

import cv2
import numpy as np

from sensors import image, pixels, texture


def test_the_filter_node_applies_what_it_is_set_to(ros, tmp_path):
    picture, stamps = texture(97, 61), itertools.count(1)

    def send():
        ros.publish({"image": image(picture, stamp := next(stamps))})
        return stamp

    def blur(radius):
        def total(samples):
            size = (2 * radius + 1,) * 2
            return cv2.boxFilter(samples, -1, size, normalize=False, borderType=cv2.BORDER_CONSTANT)

        return total(picture.astype(float)) / total(np.ones(picture.shape))

    def assert_output(expected):
        assert np.abs(pixels(ros.exchange(send, "image_filtered")) - expected).max() <= 1

    node = ros.start("filter_node", radius=3, passes=1)
    assert_output(blur(3))
    assert not node.set(mode="dog", outer_radius=6)
    assert_output(np.clip(128 + blur(6) - blur(3), 0, 255))

    path = tmp_path / "kernel.txt"
    path.write_text("0 0.25 0\n0 0 0.75\n0 0\n")
    assert "line 3" in node.set_atomically(mode="convolve", kernel_file=str(path)).reason
    path.write_text("0 0.25 0\n0 0 0.75\n0 0 0\n")
    assert node.set_atomically(mode="convolve", kernel_file=str(path)).successful
    weights, border = np.loadtxt(path), cv2.BORDER_REPLICATE
    assert_output(cv2.filter2D(picture.astype(float), -1, weights, borderType=border))
