//! The network's layers.

use rayon::prelude::*;

use super::levels::{Point, nine};
use crate::image::Size;
use crate::stereo::network::{Block, Layer, Network};

/// The channels of each cell of a level, 0 to 127.
pub(super) struct Activations {
    size: Size,
    /// With one more cell at the end, of zeros.
    values: Vec<u8>,
    channels: usize,
}

impl Activations {
    /// Zeros outside the level.
    pub(super) fn at(&self, (x, y): Point) -> &[u8] {
        let Size { width, height } = self.size;
        let cell = if x < width && y < height {
            y * width + x
        } else {
            width * height
        };
        &self.values[cell * self.channels..][..self.channels]
    }
}

/// A layer as a matrix.
pub(super) struct Linear {
    /// Each output's bias and weights.
    outputs: Vec<(i32, Vec<i8>)>,
    shift: i32,
}

impl Linear {
    pub(super) fn new(network: &Network, layer: Layer) -> Self {
        let tiles = network.rows[layer.place.start as usize..].chunks(1 + layer.words);
        let outputs = tiles.take(layer.tiles).flat_map(|rows| {
            let bytes = |i: usize| rows[1..].iter().flat_map(move |row| row[i].to_le_bytes());
            (0..8).map(move |i| (rows[0][i], bytes(i).map(u8::cast_signed).collect()))
        });
        Self {
            outputs: outputs.collect(),
            shift: layer.place.shift,
        }
    }

    fn output(&self, number: usize, inputs: &[u8]) -> i32 {
        let (bias, weights) = &self.outputs[number];
        assert_eq!(inputs.len(), weights.len());
        let products = inputs
            .iter()
            .zip(weights)
            .map(|(&a, &b)| i32::from(a).wrapping_mul(b.into()));
        products.fold(*bias, i32::wrapping_add) >> self.shift
    }

    pub(super) fn head(&self, inputs: &[u8]) -> [i32; 8] {
        std::array::from_fn(|number| self.output(number, inputs).clamp(-128, 127))
    }

    fn rectified(&self, size: Size, inputs: impl Fn(Point) -> Vec<u8> + Sync) -> Activations {
        let channels = self.outputs.len();
        let mut values = vec![0; (size.area() + 1) * channels];
        let cells = values
            .par_chunks_mut(channels)
            .take(size.area())
            .enumerate();
        cells.for_each(|(cell, outputs)| {
            let inputs = inputs((cell % size.width, cell / size.width));
            for (number, output) in outputs.iter_mut().enumerate() {
                *output = self.output(number, &inputs).clamp(0, 127) as u8;
            }
        });
        Activations {
            size,
            values,
            channels,
        }
    }
}

/// A first layer's inputs: activations, and then features of -64 to 64.
pub(super) fn joined(activations: &[&[u8]], features: &[&[i32]]) -> Vec<u8> {
    let mut inputs = activations.concat();
    inputs.extend(
        features
            .concat()
            .into_iter()
            .map(|feature| (feature + 64) as u8),
    );
    inputs
}

/// Several cells' activations as one input: the first four channels of each, and so on.
pub(super) fn word_by_word(cells: &[&[u8]]) -> Vec<u8> {
    let mut inputs = Vec::with_capacity(cells.len() * cells[0].len());
    for first in (0..cells[0].len()).step_by(4) {
        cells
            .iter()
            .for_each(|cell| inputs.extend_from_slice(&cell[first..][..4]));
    }
    inputs
}

pub(super) fn run_block(
    network: &Network,
    block: &Block,
    size: Size,
    inputs: impl Fn(Point) -> Vec<u8> + Sync,
) -> Activations {
    let first = Linear::new(network, block.first).rectified(size, inputs);
    block.convolutions.iter().fold(first, |source, &layer| {
        Linear::new(network, layer).rectified(size, |(x, y)| {
            let taps = nine()
                .map(|(dx, dy)| source.at((x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))));
            word_by_word(&taps)
        })
    })
}
