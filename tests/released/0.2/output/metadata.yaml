rosbag2_bagfile_information:
  version: 8
  storage_identifier: mcap
  duration:
    nanoseconds: 0
  starting_time:
    nanoseconds_since_epoch: 1700000000000000000
  message_count: 4
  topics_with_message_count:
  - topic_metadata:
      name: /depth/camera_info
      type: sensor_msgs/msg/CameraInfo
      serialization_format: cdr
      offered_qos_profiles: |-
        - history: 1
          depth: 10
          reliability: 1
          durability: 2
          deadline: {sec: 9223372036, nsec: 854775807}
          lifespan: {sec: 9223372036, nsec: 854775807}
          liveliness: 1
          liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}
          avoid_ros_namespace_conventions: false
      type_description_hash: ''
    message_count: 1
  - topic_metadata:
      name: /depth/image
      type: sensor_msgs/msg/Image
      serialization_format: cdr
      offered_qos_profiles: |-
        - history: 1
          depth: 10
          reliability: 1
          durability: 2
          deadline: {sec: 9223372036, nsec: 854775807}
          lifespan: {sec: 9223372036, nsec: 854775807}
          liveliness: 1
          liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}
          avoid_ros_namespace_conventions: false
      type_description_hash: ''
    message_count: 1
  - topic_metadata:
      name: /stats
      type: parallax/msg/FrameStats
      serialization_format: cdr
      offered_qos_profiles: |-
        - history: 1
          depth: 10
          reliability: 1
          durability: 2
          deadline: {sec: 9223372036, nsec: 854775807}
          lifespan: {sec: 9223372036, nsec: 854775807}
          liveliness: 1
          liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}
          avoid_ros_namespace_conventions: false
      type_description_hash: ''
    message_count: 1
  - topic_metadata:
      name: /tf
      type: tf2_msgs/msg/TFMessage
      serialization_format: cdr
      offered_qos_profiles: |-
        - history: 1
          depth: 10
          reliability: 1
          durability: 2
          deadline: {sec: 9223372036, nsec: 854775807}
          lifespan: {sec: 9223372036, nsec: 854775807}
          liveliness: 1
          liveliness_lease_duration: {sec: 9223372036, nsec: 854775807}
          avoid_ros_namespace_conventions: false
      type_description_hash: ''
    message_count: 1
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - output_0.mcap
  files:
  - path: output_0.mcap
    duration:
      nanoseconds: 0
    starting_time:
      nanoseconds_since_epoch: 1700000000000000000
    message_count: 4
  custom_data:
    parallax_device: pthread-haswell-AMD EPYC
    parallax_parameters: |
      /**:
        ros__parameters:
          P1: 200.0
          P2: 400.0
          approximate_sync: false
          approximate_sync_tolerance_seconds: 0.0
          auto_align: true
          avoid_point_cloud_padding: false
          baseline: 0.0
          bit_depth: 0
          calibration_cameras: ''
          calibration_files: ''
          cloud_filled: false
          color_image: ''
          contact_certainty: 3.0
          correlation_window_size: 9
          device: auto
          device_profile: auto
          disp12_max_diff: 1
          disparity_range: 0
          downsample: 1
          fill: background
          fill_radius: 32
          floor_range: 0.0
          flow_alpha: 10.0
          flow_coarse_warps: 5
          flow_color_scale: 2.0
          flow_iterations: 8
          flow_levels: 12
          flow_max_gap: 1.0
          flow_median: last
          flow_method: pyramid
          flow_preset: balanced
          flow_skip_levels: 0
          flow_smoothness: 2.0
          flow_warm_start: true
          flow_warps: 1
          frame_id: ''
          full_dp: false
          image: ''
          image_transport: raw
          left_image: /left/image_rect
          mask_file: ''
          max_allocation_mb: 0
          max_compute_units: 0
          max_depth: 0.0
          max_depth_error: 0.0
          max_memory_mb: 4000
          max_rate: 0.0
          max_slope: 0.1
          max_step: 0.03
          max_work_group: 0
          median_passes: 1
          min_confidence: 0.78
          min_depth: 0.0
          min_disparity: 0
          min_margin: 4
          playback: false
          prefilter: none
          prefilter_cap: 31
          prefilter_kernel: gaussian
          prefilter_kernel_file: ''
          prefilter_outer_radius: 5
          prefilter_passes: 5
          prefilter_radius: 2
          prefilter_sigma: 0.0
          prefilter_size: 9
          preset: fast
          queue_size: 16
          rectified_fov: 0.0
          rectify: false
          right_image: /right/image_rect
          robot_height: 1.5
          sgbm_mode: 0
          sgm_p1: 18
          sgm_p1_ground: 6
          sgm_p2: 61
          sparse_edge_step: 0.025
          sparse_stride: 4
          sparse_voxel: 0.0
          speckle_range: 2
          speckle_size: 100
          speckle_support: 6
          stereo_algorithm: 1
          stereo_layout: separate
          swap_cameras: false
          temporal_filter: false
          texture_threshold: 10
          uncalibrated: false
          uniqueness_ratio: 15.0
          use_color: true
          use_image_transport_camera_info: true
          use_system_default_qos: false
          view_frame: ''
    parallax_version: 0.2.0
  ros_distro: ''
