# A Kinect v2's calibration, as the sensor returns it. Publish it with transient local durability,
# and again whenever the sensor restarts, since the phase offsets change.

std_msgs/Header header
uint8[] p0_tables         # The "P0 tables" response: at least 1,302,572 bytes.
uint8[] ir_parameters     # The infrared camera parameters response: 23 little-endian float32.
