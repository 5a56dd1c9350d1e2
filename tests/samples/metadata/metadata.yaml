rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2
  files:
  - duration:
      nanoseconds: 2
    message_count: 3
    path: plain.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 3
  relative_file_paths:
  - plain.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 3
    topic_metadata:
      name: /a
      offered_qos_profiles: []
      serialization_format: cdr
      type: std_msgs/msg/Header
      type_description_hash: 
        RIHS01_f49fb3ae2cf070f793645ff749683ac6b06203e41c891e17701b1cb597ce6a01
  version: 9
