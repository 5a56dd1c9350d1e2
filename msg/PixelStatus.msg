# The codes in the mono8 image `pixel_status`. A pixel is MEASURED, or holds the reason why it is
# not. FILLED is added to the reason when the pixel carries a value taken from its neighbours.

uint8 MEASURED=0
uint8 OCCLUDED=1          # Hidden from the right camera.
uint8 OUTSIDE_VIEW=2      # Outside the right camera's view.
uint8 TEXTURELESS=3
uint8 AMBIGUOUS=4         # Another disparity fits about as well.
uint8 SPECKLE=5           # Part of a small, isolated patch.
uint8 LOW_CONFIDENCE=6
uint8 TOO_NEAR=7
uint8 TOO_FAR=8
uint8 MASKED=9            # Hidden by the mask, outside the raw image, at a black border, or spoilt by skew.

uint8 FILLED=128

uint8 status              # One such code.
