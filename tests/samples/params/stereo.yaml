/**:
  ros__parameters:
    preset: fast
    disparity_range: 128
    max_depth: 10
    approximate_sync: true
    radii: "2,3,5"
    qos_overrides:
      /left/image_rect: {subscription: {reliability: reliable}}
/front:
  stereo:
    ros__parameters: {min_confidence: 0.5, prefilter: dog}
