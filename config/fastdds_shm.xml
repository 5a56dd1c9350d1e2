<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default shared-memory segment is smaller than one image, so large messages are sent
  again or lost. For a camera's driver, name this file in FASTRTPS_DEFAULT_PROFILES_FILE. Each process
  then takes 64 MiB of /dev/shm. The parallax nodes take it by themselves, unless you name another.

  The network transports stay those that ROS chooses, so ROS_LOCALHOST_ONLY holds.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <!-- A program that connects may wait a third of this to see that this one lives, and sends to
           nobody meanwhile. By default it is 1000. -->
      <healthy_check_timeout_ms>150</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared_memory</transport_id>
      </userTransports>
      <!-- A program that is just starting may miss the answer to its first announcement, and then
           sends this one nothing until its next. By default that is 3 s later. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>100000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
