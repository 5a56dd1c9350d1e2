# Nav2's collision monitor, fed by a stereo or time-of-flight node in the namespace /front. It slows
# the robot so that it never reaches an obstacle or an edge, and stops it if the node falls silent.
# See docs/recipes.md.
collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    state_topic: collision_monitor_state
    transform_tolerance: 0.2
    source_timeout: 0.5
    base_shift_correction: true
    stop_pub_timeout: 2.0
    polygons: ["approach"]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: /local_costmap/published_footprint
      time_before_collision: 1.5
      simulation_time_step: 0.05
      min_points: 2
    observation_sources: ["floor"]
    floor:
      type: pointcloud
      topic: /front/floor/obstacles
      # The node has judged each point's height already, and the edge of a drop lies on the floor.
      min_height: -2.0
      max_height: 12.0
