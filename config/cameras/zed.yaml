# A ZED, ZED 2 or ZED Mini without its SDK. To Linux it is a USB camera with both views side by side,
# of 1344x376, 2560x720, 3840x1080 or 4416x1242. Its calibration is Stereolabs' file for its serial
# number, from https://calib.stereolabs.com/?SN=12345:
#
#   ros2 run usb_cam usb_cam_node_exe --ros-args -p pixel_format:=yuyv \
#       -p image_width:=2560 -p image_height:=720
#   ros2 launch parallax stereo.launch.py camera:=zed calibration_files:=/path/SN12345.conf
/**/stereo:
  ros__parameters:
    stereo_layout: side_by_side
    image: /image_raw
