# One raw depth packet of a Kinect v2.

std_msgs/Header header    # The time of capture, and the infrared camera's optical frame.
uint32 sequence           # The sensor's frame number; gaps are counted as missing packets.
uint8[] data              # Ten sub-images without their USB footers: 2,984,960 bytes.
