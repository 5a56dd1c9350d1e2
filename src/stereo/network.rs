//! The refinement's networks, from the file that `training/` makes.
//!
//! The file is rows of eight little-endian 32-bit words, with a network for each preset in turn. A
//! network starts with a row for its length in rows, whether it is lean, and the spacings of its
//! further passes; then rows for the depths of its encoders and decoders. Its layers follow in the order of their use, each
//! after a row with its words of input, its tiles and its shift. `kernels/stereo/refinement/layers.cl`
//! gives a layer's own layout.

use std::sync::LazyLock;

use super::Preset;
use crate::gpu::kernel_struct;

pub(super) const LEVELS: usize = 5;

pub(super) type Row = [i32; 8];

pub(super) struct Network {
    pub(super) rows: Vec<Row>,
    /// Whether proposals have four candidates and no alignment, in place of nine and one.
    pub(super) is_lean: bool,
    /// For each level.
    pub(super) encoders: [Block; LEVELS],
    /// From the level below the top down to level 0, which may have several.
    pub(super) decoders: Vec<Decoder>,
    pub(super) upsample: Layer,
}

/// A layer over each cell's own inputs, and then 3x3 convolutions.
pub(super) struct Block {
    pub(super) first: Layer,
    pub(super) convolutions: Vec<Layer>,
}

pub(super) struct Decoder {
    pub(super) level: usize,
    /// Between candidates on the same level; 0 takes them from the level above.
    pub(super) spacing: usize,
    pub(super) propose: Layer,
    pub(super) block: Block,
    pub(super) decide: Layer,
}

#[derive(Clone, Copy)]
pub(super) struct Layer {
    pub(super) place: Place,
    /// Words of input, of four channels each.
    pub(super) words: usize,
    /// Of eight outputs each.
    pub(super) tiles: usize,
}

kernel_struct! {
    /// The kernels' `Layer`.
    pub(super) struct Place {
        pub(super) start: i32,
        pub(super) shift: i32,
    }
}

impl Layer {
    /// Products of two words, for each cell.
    pub(super) fn products(self) -> usize {
        8 * self.tiles * self.words
    }
}

impl Network {
    pub(super) fn of(preset: Preset) -> &'static Self {
        static NETWORKS: LazyLock<[Network; 3]> = LazyLock::new(|| {
            let (words, _) = include_bytes!("weights.bin").as_chunks();
            let words = Vec::from_iter(words.iter().copied().map(i32::from_le_bytes));
            let mut rest: &[Row] = words.as_chunks().0;
            std::array::from_fn(|_| {
                let own;
                (own, rest) = rest.split_at(rest[0][0] as usize);
                Network::read(own)
            })
        });
        &NETWORKS[preset as usize]
    }

    /// Words of activations for each cell of a level.
    pub(super) fn words(&self, level: usize) -> usize {
        2 * self.encoders[level].first.tiles
    }

    fn read(rows: &[Row]) -> Self {
        let ([_, is_lean, spacings @ ..], encoder_depths, decoder_depths) =
            (rows[0], rows[1], rows[2]);
        let mut layers = Layers { rows, next: 3 };
        let encoders = std::array::from_fn(|level| layers.block(encoder_depths[level]));
        let again = spacings.into_iter().filter(|&spacing| spacing > 0);
        let passes = (0..LEVELS - 1).rev().map(|level| (level, 0));
        let decoders = passes
            .chain(again.map(|spacing| (0, spacing as usize)))
            .map(|(level, spacing)| Decoder {
                level,
                spacing,
                propose: layers.layer(),
                block: layers.block(decoder_depths[level]),
                decide: layers.layer(),
            });
        Self {
            is_lean: is_lean > 0,
            encoders,
            decoders: decoders.collect(),
            upsample: layers.layer(),
            rows: rows.to_vec(),
        }
    }
}

struct Layers<'a> {
    rows: &'a [Row],
    next: usize,
}

impl Layers<'_> {
    fn layer(&mut self) -> Layer {
        let ([words, tiles, shift, ..], start) = (self.rows[self.next], self.next + 1);
        let (words, tiles) = (words as usize, tiles as usize);
        self.next = start + tiles * (1 + words);
        Layer {
            place: Place {
                start: start as i32,
                shift,
            },
            words,
            tiles,
        }
    }

    fn block(&mut self, depth: i32) -> Block {
        Block {
            first: self.layer(),
            convolutions: (0..depth).map(|_| self.layer()).collect(),
        }
    }
}
