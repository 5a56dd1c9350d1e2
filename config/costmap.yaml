# Nav2's two costmaps, fed by a stereo or time-of-flight node in the namespace /front. Paste them
# into Nav2's params file, and set `robot_radius`. See docs/recipes.md.
#
# The node has judged each point's height already, and the edge of a drop lies on the floor, so
# Nav2's own limits on height are opened wide.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.22
      update_frequency: 10.0
      publish_frequency: 2.0
      always_send_full_costmap: true
      rolling_window: true
      width: 7
      height: 7
      resolution: 0.05
      plugins: ["floor_layer", "inflation_layer"]
      floor_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        min_obstacle_height: -2.0
        max_obstacle_height: 12.0
        observation_sources: obstacles free_space
        obstacles:
          topic: /front/floor/obstacles
          data_type: "PointCloud2"
          marking: true
          clearing: false
          obstacle_max_range: 3.2
          min_obstacle_height: -2.0
          max_obstacle_height: 12.0
          expected_update_rate: 0.5
        free_space:
          topic: /front/floor/free_space
          data_type: "LaserScan"
          marking: false
          clearing: true
          raytrace_max_range: 5.0
          min_obstacle_height: -2.0
          max_obstacle_height: 12.0
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        cost_scaling_factor: 3.0
        inflation_radius: 0.55

global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      robot_radius: 0.22
      update_frequency: 2.0
      publish_frequency: 1.0
      always_send_full_costmap: true
      track_unknown_space: true
      resolution: 0.05
      plugins: ["static_layer", "floor_layer", "inflation_layer"]
      static_layer:
        plugin: "nav2_costmap_2d::StaticLayer"
        map_subscribe_transient_local: true
      floor_layer:
        plugin: "nav2_costmap_2d::ObstacleLayer"
        min_obstacle_height: -2.0
        max_obstacle_height: 12.0
        observation_sources: obstacles free_space
        obstacles:
          topic: /front/floor/obstacles
          data_type: "PointCloud2"
          marking: true
          clearing: false
          obstacle_max_range: 3.2
          min_obstacle_height: -2.0
          max_obstacle_height: 12.0
          expected_update_rate: 0.5
        free_space:
          topic: /front/floor/free_space
          data_type: "LaserScan"
          marking: false
          clearing: true
          raytrace_max_range: 5.0
          min_obstacle_height: -2.0
          max_obstacle_height: 12.0
      inflation_layer:
        plugin: "nav2_costmap_2d::InflationLayer"
        cost_scaling_factor: 3.0
        inflation_radius: 0.55
