//! Which bytes of a YUV 4:2:2 image are its luma. `yuv422` names U Y V Y, but many drivers put it
//! on the Y U Y V that their cameras send.

use super::{Encoding, Layout, RawImage};

impl RawImage<'_> {
    /// The image in the other byte order, if its content shows that the label is wrong.
    ///
    /// Luma holds most of the detail, and neighbouring samples of it are alike. Chroma is smooth
    /// from one U to the next, but alternates between U and V.
    pub(crate) fn with_other_luma(self) -> Option<Self> {
        const ROWS: usize = 16;
        let Layout::Yuv422 { luma } = self.encoding().layout() else {
            return None;
        };
        let (mut detail, mut count) = ([0_i64; 2], 0);
        for row in self.rows().step_by(self.size().height.div_ceil(ROWS)) {
            for cells in row.as_chunks::<4>().0.windows(2) {
                let step = |a: u8, b: u8| i64::from(a.abs_diff(b));
                for (lane, detail) in detail.iter_mut().enumerate() {
                    let (own, beside, next) = (cells[0][lane], cells[0][lane + 2], cells[1][lane]);
                    *detail += 2 * step(own, next) - step(own, beside);
                }
                count += 1;
            }
        }
        let is_wrong = detail[1 - luma] > 2 * detail[luma].max(0) + count / 4;
        is_wrong.then(|| self.relabelled([Encoding::Uyvy, Encoding::Yuyv][luma]))
    }
}
