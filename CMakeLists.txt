# Generates the messages, then lets cargo build the nodes against them.
cmake_minimum_required(VERSION 3.20)
project(parallax C CXX)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/target" CACHE PATH "Where cargo builds")

file(GLOB messages RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(parallax ${messages} DEPENDENCIES std_msgs)

# r2r finds messages in installed prefixes only, so ours are staged in a small one. It caches its
# bindings by the prefixes' names, so this name follows the messages' content.
foreach(message IN LISTS messages)
  file(SHA1 "${PROJECT_SOURCE_DIR}/${message}" hash)
  string(SHA1 content "${content}${message}${hash}")
  string(APPEND index "${message}\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${messages})
set(stage "${PROJECT_BINARY_DIR}/stage-${content}")
file(WRITE "${stage}/share/ament_index/resource_index/rosidl_interfaces/parallax" "${index}")
file(MAKE_DIRECTORY "${stage}/lib")
add_custom_target(stage VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy_directory
    rosidl_generator_c rosidl_typesupport_introspection_c "${stage}/include/parallax"
  COMMAND ${CMAKE_COMMAND} -E copy_if_different
    $<TARGET_FILE:parallax__rosidl_generator_c>
    $<TARGET_FILE:parallax__rosidl_typesupport_c>
    $<TARGET_FILE:parallax__rosidl_typesupport_introspection_c> "${stage}/lib")

# r2r refuses Kilted by name, though its rcl builds as Jazzy's.
string(REPLACE kilted jazzy distro "$ENV{ROS_DISTRO}")
# It names a liveliness policy that rmw has dropped, on every distribution but Lyrical.
string(REPLACE rolling lyrical distro "${distro}")
set(cargo ${CMAKE_COMMAND} -E chdir "${PROJECT_SOURCE_DIR}" ${CMAKE_COMMAND} -E env
  "AMENT_PREFIX_PATH=${stage}:$ENV{AMENT_PREFIX_PATH}"
  "CMAKE_PREFIX_PATH=$ENV{CMAKE_PREFIX_PATH}"
  "LD_LIBRARY_PATH=${stage}/lib:$ENV{LD_LIBRARY_PATH}"
  "ROS_DISTRO=${distro}"
  "CARGO_TARGET_DIR=${CARGO_TARGET_DIR}"
  "${CARGO}")

# colcon's default is no build type at all, and that must give fast nodes.
if(CMAKE_BUILD_TYPE STREQUAL "Debug")
  set(profile dev)
  set(programs "${CARGO_TARGET_DIR}/debug")
else()
  set(profile release)
  set(programs "${CARGO_TARGET_DIR}/release")
endif()
set(with_ros --locked --features ros --profile ${profile})
add_custom_target(nodes ALL VERBATIM USES_TERMINAL COMMAND ${cargo} build ${with_ros})
add_dependencies(nodes stage)

# For scripts/test: cargo, in the environment of this build.
list(JOIN cargo "' '" words)
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/cargo" CONTENT "#!/bin/sh\nexec '${words}' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

foreach(program stereo_node flow_node filter_node tof_node scene_node node_bench parallax)
  install(PROGRAMS "${programs}/${program}" DESTINATION lib/parallax)
endforeach()
install(PROGRAMS "${programs}/parallax" DESTINATION bin)
install(DIRECTORY config DESTINATION share/parallax)
install(DIRECTORY launch DESTINATION share/parallax FILES_MATCHING PATTERN *.launch.py)
ament_python_install_module(launch/parallax_launch.py SKIP_COMPILE)

if(BUILD_TESTING)
  set(pytest python3 -m pytest -p no:cacheprovider)
  # PoCL can abort when two threads of a process launch the same kernel.
  add_test(NAME unit COMMAND ${cargo} test ${with_ros} --lib -- --test-threads 1)
  add_test(NAME cli COMMAND ${pytest} tests/cli --ignore tests/cli/test_examples.py)
  add_test(NAME nodes COMMAND "${PROJECT_SOURCE_DIR}/scripts/loopback" ${pytest} tests/ros)
  set_tests_properties(unit cli nodes PROPERTIES TIMEOUT 3600
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" ENVIRONMENT "PARALLAX_BIN=${programs}/parallax")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
