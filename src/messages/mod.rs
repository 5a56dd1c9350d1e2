//! ROS messages as plain structs.
