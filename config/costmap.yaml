# The stereo node as a costmap's source, through points2_sparse. See docs/recipes.md.
/**/stereo:
  ros__parameters:
    # Points that are less certain than about one costmap cell would smear obstacles.
    max_depth_error: 0.05
    max_depth: 4.0
