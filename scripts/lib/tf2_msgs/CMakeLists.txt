# The one message of tf2_msgs that the nodes use. scripts/env builds it for a ROS 2 that lacks it.
cmake_minimum_required(VERSION 3.20)
project(tf2_msgs C CXX)

find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

rosidl_generate_interfaces(tf2_msgs msg/TFMessage.msg DEPENDENCIES geometry_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
