# A RealSense D400's infrared pair, with its colour camera for the clouds and the aligned depth. The
# names are those of realsense-ros 4.55. enable_sync gives the streams one stamp.
#
#   ros2 launch realsense2_camera rs_launch.py enable_infra1:=true enable_infra2:=true \
#       enable_depth:=false enable_sync:=true
#   ros2 launch parallax stereo.launch.py camera:=realsense
/**/stereo:
  ros__parameters:
    left_image: /camera/camera/infra1/image_rect_raw
    right_image: /camera/camera/infra2/image_rect_raw
    color_image: /camera/camera/color/image_raw
