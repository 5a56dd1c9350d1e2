%YAML:1.0
T_BS:
  cols: 4
  rows: 4
  data: [0, -1, 0, 0.3, 1, 0, 0, 0.35, 0, 0, 1, 0, 0, 0, 0, 1]
resolution: [640, 480]
camera_model: pinhole
intrinsics: [500, 500, 319.5, 239.5] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [0, 0, 0, 0]
