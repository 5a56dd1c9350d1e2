%YAML:1.0
Camera.type: "PinHole"
Camera.bf: 7.
Viewer.PointSize:2
Camera1.fx: 400
Camera1.fy: 400
Camera1.cx: 330
Camera1.cy: 182
Camera1.k1: -0.2
Camera1.k2: 0.05
Camera1.p1: 0.001
Camera1.p2: -0.001
Camera1.k3: 0
Camera2.fx: 403
Camera2.fy: 403
Camera2.cx: 345
Camera2.cy: 190
Camera2.k1: -0.18
Camera2.k2: 0.04
Camera2.p1: 0
Camera2.p2: 0.001
Camera2.k3: 0
Stereo.T_c1_c2: !!opencv-matrix
  rows: 4
  cols: 4
  dt: d
  data:[0.9999695001957078, -0.0050119357565805815, -0.005989923064462943, 0.1, 0.0049879359105801675, 0.9999795001315414, -0.004014948570614558, 0.001, 0.006009922936129956, 0.003984948763114041, 0.9999740001668329, 0.0, 0.0, 0.0, 0.0, 1.0]
