# Two of Gazebo's camera sensors, with <topic>left/image_raw</topic> and <topic>right/image_raw</topic>.
# Gazebo puts each camera_info beside its image.
#
#   ros2 run ros_gz_bridge parameter_bridge \
#       '/left/image_raw@sensor_msgs/msg/Image[gz.msgs.Image' \
#       '/right/image_raw@sensor_msgs/msg/Image[gz.msgs.Image' \
#       '/left/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo' \
#       '/right/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo'
#   ros2 launch parallax stereo.launch.py camera:=gazebo
#
# Give each sensor its optical frame (<optical_frame_id>, or from gz-sensors 9 <frame_id>), and the
# baseline comes from TF. A <projection> with <tx> does too, but needs all of p_fx, p_fy, p_cx and p_cy.
/**/stereo:
  ros__parameters:
    left_image: /left/image_raw
    right_image: /right/image_raw
    use_sim_time: true
