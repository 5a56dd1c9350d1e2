//! The ROS 2 nodes. Only this module names r2r.
