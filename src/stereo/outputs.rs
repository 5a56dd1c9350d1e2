//! Which outputs to compute.

bitflags::bitflags! {
    /// Which fields of a [`StereoFrame`](super::StereoFrame) to compute. The others cost nothing.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Outputs: u32 {
        /// [`StereoFrame::disparity`](super::StereoFrame::disparity).
        const DISPARITY = 1;
        /// [`StereoFrame::disparity_color`](super::StereoFrame::disparity_color).
        const DISPARITY_COLOR = 1 << 1;
        /// [`StereoFrame::confidence`](super::StereoFrame::confidence).
        const CONFIDENCE = 1 << 2;
        /// [`StereoFrame::status`](super::StereoFrame::status).
        const STATUS = 1 << 3;
        /// [`StereoFrame::counts`](super::StereoFrame::counts).
        const COUNTS = 1 << 4;
        /// [`StereoFrame::depth`](super::StereoFrame::depth).
        const DEPTH = 1 << 5;
        /// [`StereoFrame::depth_mm`](super::StereoFrame::depth_mm).
        const DEPTH_MM = 1 << 6;
        /// [`StereoFrame::depth_error`](super::StereoFrame::depth_error).
        const DEPTH_ERROR = 1 << 7;
        /// [`StereoFrame::cloud`](super::StereoFrame::cloud).
        const CLOUD = 1 << 8;
        /// [`StereoFrame::sparse_cloud`](super::StereoFrame::sparse_cloud).
        const SPARSE_CLOUD = 1 << 9;
        /// [`StereoFrame::left_rect`](super::StereoFrame::left_rect).
        const LEFT_RECT = 1 << 10;
        /// [`StereoFrame::right_rect`](super::StereoFrame::right_rect).
        const RIGHT_RECT = 1 << 11;
        /// [`StereoFrame::left_rect_color`](super::StereoFrame::left_rect_color).
        const LEFT_RECT_COLOR = 1 << 12;
        /// The depth in a third camera's pixels, which only the node and the command line take.
        #[doc(hidden)]
        const ALIGNED_DEPTH = 1 << 13;
    }
}

impl Outputs {
    /// Those that are made from the depth.
    pub(super) const PROJECTED: [Self; 3] = [Self::DEPTH_MM, Self::CLOUD, Self::SPARSE_CLOUD];
    /// Those of the matcher's own that need a calibration.
    pub(crate) const METRIC: Self = Self::DEPTH
        .union(Self::DEPTH_ERROR)
        .union(Self::ALIGNED_DEPTH);
    /// All that are in metres.
    pub(crate) const IN_METRES: Self = Self::METRIC
        .union(Self::DEPTH_MM)
        .union(Self::CLOUD)
        .union(Self::SPARSE_CLOUD);
    /// Those that need no matching.
    pub(crate) const RECTIFIED: Self = Self::LEFT_RECT
        .union(Self::RIGHT_RECT)
        .union(Self::LEFT_RECT_COLOR);
}
