# A USB camera that sends both views in one image, through usb_cam or v4l2_camera:
#
#   ros2 run usb_cam usb_cam_node_exe --ros-args -p pixel_format:=mjpeg2rgb \
#       -p image_width:=2560 -p image_height:=720
#   ros2 launch parallax stereo.launch.py camera:=side_by_side calibration_files:=/path/ost.txt
#
# Any pixel_format will do, and so will a stream that is only on /image_raw/compressed.
/**/stereo:
  ros__parameters:
    stereo_layout: side_by_side
    image: /image_raw
