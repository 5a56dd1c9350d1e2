rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 2
  files:
  - duration:
      nanoseconds: 2
    message_count: 4
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 4
  relative_file_paths:
  - bag.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /calibration
      offered_qos_profiles: []
      serialization_format: cdr
      type: parallax/msg/TofCalibration
      type_description_hash: 
        RIHS01_93ba63fc584070b2a867f951aac590aa69b40bc7045f3e1ed1b7f5632fb46bd0
  - message_count: 1
    topic_metadata:
      name: /packets
      offered_qos_profiles: []
      serialization_format: cdr
      type: parallax/msg/TofPacket
      type_description_hash: 
        RIHS01_16a337a6fbfd46e05b89ae479ad16ddc136b0b0a2ae2acbd5e5842657ee93ef1
  - message_count: 1
    topic_metadata:
      name: /stats
      offered_qos_profiles: []
      serialization_format: cdr
      type: parallax/msg/FrameStats
      type_description_hash: 
        RIHS01_0d7d6339396eb60ac25da7d5d7f129976be6cf85a8eb7516717aab02d6be2e15
  - message_count: 1
    topic_metadata:
      name: /status
      offered_qos_profiles: []
      serialization_format: cdr
      type: parallax/msg/PixelStatus
      type_description_hash: 
        RIHS01_45ea283b1d467bd9d1fd994607bc7f91784f7b937161a11749e77f2bafc22928
  version: 9
