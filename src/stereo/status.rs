//! What each pixel is.

/// Why a pixel has no match, or that it has one. These are the codes of `msg/PixelStatus.msg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum PixelStatus {
    /// Matched in both images.
    Measured = 0,
    /// Hidden from the right camera.
    Occluded = 1,
    /// Outside the right camera's view.
    OutsideView = 2,
    /// Too blank to match.
    Textureless = 3,
    /// It matches as well at another disparity.
    Ambiguous = 4,
    /// Its neighbours do not share its match.
    Speckle = 5,
    /// Dropped by `min_confidence` or `max_depth_error`.
    LowConfidence = 6,
    /// Nearer than `min_depth` or than the disparity range.
    TooNear = 7,
    /// Further than `max_depth` or than the disparity range.
    TooFar = 8,
    /// Hidden by the mask, outside the raw image, at a black border, or spoilt by skew.
    Masked = 9,
}

impl PixelStatus {
    /// Added to a code when the pixel has a value all the same, taken from its neighbours.
    pub const FILLED: u8 = 128;

    pub(crate) const ALL: [Self; 10] = [
        Self::Measured,
        Self::Occluded,
        Self::OutsideView,
        Self::Textureless,
        Self::Ambiguous,
        Self::Speckle,
        Self::LowConfidence,
        Self::TooNear,
        Self::TooFar,
        Self::Masked,
    ];

    /// The status that a code names, with or without [`FILLED`](Self::FILLED).
    pub fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code & !Self::FILLED)).copied()
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Measured => "measured",
            Self::Occluded => "occluded",
            Self::OutsideView => "outside_view",
            Self::Textureless => "textureless",
            Self::Ambiguous => "ambiguous",
            Self::Speckle => "speckle",
            Self::LowConfidence => "low_confidence",
            Self::TooNear => "too_near",
            Self::TooFar => "too_far",
            Self::Masked => "masked",
        }
    }
}

/// How many of a frame's pixels have each status.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusCounts(pub(super) [usize; StatusCounts::BINS]);

impl StatusCounts {
    /// One for each status that is not filled, and the last for all that are.
    pub(super) const BINS: usize = PixelStatus::ALL.len() + 1;

    /// Pixels of this status that are not filled.
    pub fn count(&self, status: PixelStatus) -> usize {
        self.0[status as usize]
    }

    /// Pixels whose value comes from their neighbours.
    pub fn filled(&self) -> usize {
        self.0[Self::BINS - 1]
    }

    /// All pixels.
    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }

    /// The share of pixels that have a value, measured or filled.
    pub fn density(&self) -> f64 {
        (self.count(PixelStatus::Measured) + self.filled()) as f64 / self.total().max(1) as f64
    }
}
