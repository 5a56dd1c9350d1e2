//! Which of a 16-bit camera's levels become the 256 that the stages work on.

use std::collections::VecDeque;

use crate::image::{Encoding, Layout, RawImage};

/// How many frames are remembered.
const HISTORY: usize = 16;
/// A grey camera that would be left fewer levels than this, counting from zero, is stretched.
const FEW_LEVELS: u32 = 32;

/// The samples from `low` on, `width` of them, map to 0..=255. The others saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    low: u16,
    /// From 256 to 65536.
    width: u32,
}

impl Window {
    pub(super) fn of_bits(bits: u32) -> Self {
        Self {
            low: 0,
            width: 1 << bits,
        }
    }

    /// One gain for both cameras of a pair. Each keeps its own offset, as thermal sensors have.
    pub(super) fn paired(windows: [Self; 2]) -> [Self; 2] {
        let width = windows[0].width.max(windows[1].width);
        windows.map(|own| Self {
            low: own.low.saturating_sub(((width - own.width) / 2) as u16),
            width,
        })
    }

    pub(super) fn narrower(self) -> impl Fn(u16) -> u8 {
        let gain = (256 << 16) / self.width;
        move |sample| ((u32::from(sample.saturating_sub(self.low)) * gain) >> 16).min(255) as u8
    }

    /// The least of 8, 10, 12, 14 and 16 bits that holds `span`; or, where that would leave few
    /// levels, the span itself with room to drift.
    fn around(span: Span, may_stretch: bool) -> Self {
        let bits = u16::BITS - span.high.leading_zeros();
        let plain = Self::of_bits(bits.next_multiple_of(2).max(8));
        let is_narrow = (1..plain.width / 256 * FEW_LEVELS).contains(&span.width());
        if !(may_stretch && is_narrow && plain.width > 256) {
            return plain;
        }
        let width = (span.width() * 5 / 4).max(256);
        Self {
            low: span.low.saturating_sub(((width - span.width()) / 2) as u16),
            width,
        }
    }

    /// Whether a stretched window can stay as it is for `span`.
    fn still_fits(self, span: Span) -> bool {
        self.low > 0
            && self.low <= span.low
            && u32::from(span.high - self.low) < self.width
            && self.width <= (2 * span.width()).max(256)
    }
}

/// The darkest and the brightest level in use.
#[derive(Clone, Copy)]
struct Span {
    low: u16,
    high: u16,
}

impl Span {
    fn width(self) -> u32 {
        u32::from(self.high - self.low)
    }

    /// From a grid of the image's pixels. Dead and saturated ones are passed over, and so are a
    /// row's extremes and the most extreme rows: hot pixels, or data that a camera embeds.
    fn of(image: RawImage<'_>) -> Option<Self> {
        const ROWS: usize = 128;
        const COLUMNS: usize = 64;
        let (size, pixel_bytes) = (image.size(), image.encoding().row_bytes(1));
        let read = match image.is_big_endian() {
            true => u16::from_be_bytes,
            false => u16::from_le_bytes,
        };
        // Odd strides visit every colour of a mosaic.
        let rows = image.rows().step_by((size.height / ROWS) | 1);
        let spans = rows.filter_map(|row| {
            let pixels = row.chunks_exact(pixel_bytes);
            let brightest = pixels
                .step_by((size.width / COLUMNS) | 1)
                .filter_map(|pixel| {
                    // Alpha may use all 16 bits whatever the sensor does.
                    pixel.as_chunks().0.iter().take(3).copied().map(read).max()
                });
            let alive = brightest.filter(|level| (1..u16::MAX).contains(level));
            Self::trimmed(
                alive.map(|level| Self {
                    low: level,
                    high: level,
                }),
                |_| 1,
            )
        });
        Self::trimmed(spans, |rows| (rows / 32).max(2))
    }

    /// What holds all `spans` but, at each end, as many as `spared` says of their number. That is
    /// a quarter at most.
    fn trimmed(spans: impl Iterator<Item = Self>, spared: fn(usize) -> usize) -> Option<Self> {
        let (mut lows, mut highs): (Vec<_>, Vec<_>) = spans.map(|s| (s.low, s.high)).unzip();
        let last = lows.len().checked_sub(1)?;
        let spared = spared(lows.len()).min(lows.len() / 4);
        Some(Self {
            low: *lows.select_nth_unstable(spared).1,
            high: *highs.select_nth_unstable(last - spared).1,
        })
    }
}

/// Follows the levels that one camera uses. A frame's window holds that frame and most recent
/// ones, so a dark moment does not make the brightness jump, and an odd frame spoils no other.
#[derive(Default)]
pub(super) struct Levels {
    encoding: Option<Encoding>,
    recent: VecDeque<Span>,
    window: Option<Window>,
}

impl Levels {
    pub(super) fn observe(&mut self, image: RawImage<'_>) -> Window {
        let encoding = image.encoding();
        if self.encoding != Some(encoding) {
            *self = Self::default();
            self.encoding = Some(encoding);
        }
        let own = (encoding.sample_bytes() == 2).then(|| Span::of(image));
        let Some(own) = own.flatten() else {
            return self.window.unwrap_or(Window::of_bits(8));
        };
        let usual = Span::trimmed(self.recent.iter().copied(), |frames| frames).unwrap_or(own);
        self.recent
            .drain(..self.recent.len().saturating_sub(HISTORY - 1));
        self.recent.push_back(own);
        let span = Span {
            low: own.low.min(usual.low),
            high: own.high.max(usual.high),
        };
        // An offset would change a colour's hue.
        let fresh = || Window::around(span, encoding.layout() == Layout::Mono);
        let kept = self.window.filter(|window| window.still_fits(span));
        *self.window.insert(kept.unwrap_or_else(fresh))
    }
}
