//! Reads and writes rosbag2 bags.
