# What one frame cost and gave. The totals count from the node's start, and every frame that came
# in is in exactly one of them, or is still waiting.

std_msgs/Header header    # That of the frame's other outputs.

uint64 frames_processed   # This one included.
uint64 frames_dropped     # Complete, but overtaken by a newer frame while the device was busy, or over max_rate.
uint64 frames_failed      # Malformed, uncalibrated, without trustworthy depth, or lost to a device error.
uint64 unpaired_images    # Images whose partner never came.
uint64 missing_packets    # Gaps in a time-of-flight sensor's packet numbers.

uint32 width              # Of the outputs.
uint32 height
float32 density           # The share of pixels with a value, 0 to 1.
float32 skew_ms           # The right image's stamp minus the left one's.
float32 vertical_offset   # Misalignment of the rectified pair in pixels; NaN if not measured.

float32 latency_ms        # From the arrival of the frame's last image until the outputs were ready.
float32 host_ms           # Decoding, upload, all stages and read-back.
float32 device_ms         # From the first kernel's start to the last one's end.
string[] stage_names
float32[] stage_ms        # One for each of stage_names.
string device
