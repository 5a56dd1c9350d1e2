# The classic block pipeline: average 4x4 pixels, correlate 9x9 blocks in both directions,
# cross-check, and give each hole its nearest match.
/**:
  ros__parameters:
    stereo_algorithm: 0
    downsample: 4
    correlation_window_size: 9
    disparity_range: 272  # 260 pixels of the full image, rounded up to a multiple of 16
    disp12_max_diff: 1
    fill: nearest
    fill_radius: 32
    median_passes: 0
    min_confidence: 0.0  # the classic map is dense; remove this line on a robot
