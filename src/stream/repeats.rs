//! Notices a camera that sends its last picture again under a new stamp.

const SAMPLES: usize = 512;
/// A multiple of every pixel's size, so that the samples of a blank image are all alike.
const ALIGNMENT: usize = 24;

/// How a message differs from the one before it on its topic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Change {
    /// It holds the same picture, which a sensor's noise rules out.
    Repeated,
    /// Too little is known, or differs. In a simulator, a thing may move in one view alone.
    #[default]
    Slight,
    Renewed,
}

/// Words from all over the last message's data.
#[derive(Default)]
pub(super) struct Fingerprint(Vec<[u8; 8]>);

impl Fingerprint {
    pub(super) fn renew(&mut self, cdr: &[u8]) -> Change {
        // The header is at the start, and padding may be at the end.
        let data = cdr
            .get(256.max(cdr.len() / 32)..cdr.len().saturating_sub(4))
            .unwrap_or_default();
        let step = (data.len() / SAMPLES / ALIGNMENT).max(1) * ALIGNMENT;
        let words = Vec::from_iter(
            data.chunks(step)
                .filter_map(|chunk| chunk.first_chunk().copied()),
        );
        let before = std::mem::replace(&mut self.0, words);
        let differing = std::iter::zip(&before, &self.0)
            .filter(|(a, b)| a != b)
            .count();
        let is_blank = self.0.windows(2).all(|pair| pair[0] == pair[1]);
        match differing {
            0 if before.len() == self.0.len() && !is_blank => Change::Repeated,
            _ if 50 * differing > self.0.len() => Change::Renewed,
            _ => Change::Slight,
        }
    }
}
