# An OAK's two mono cameras, with its colour camera. The names are those of depthai-ros 2.10, whose
# own params file must set left.i_publish_topic and right.i_publish_topic to true.
#
#   ros2 launch depthai_ros_driver camera.launch.py params_file:=/path/to/that.yaml
#   ros2 launch parallax stereo.launch.py camera:=oak
#
# Versions of the driver differ in the sign of the baseline. If it is refused, add the `baseline`
# that the error gives.
/**/stereo:
  ros__parameters:
    left_image: /oak/left/image_raw
    right_image: /oak/right/image_raw
    color_image: /oak/rgb/image_raw
    # The driver stamps each camera's frames apart, unless its own synchronising is on.
    approximate_sync: true
    approximate_sync_tolerance_seconds: 0.005
