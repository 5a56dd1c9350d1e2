"""Writes a network as src/stereo/network.rs reads it."""

import numpy as np
from numpy.typing import NDArray

from layers import Layers, quantised
from network import Design

Rows = NDArray[np.int32]


def row(*words: int) -> Rows:
    return np.array([[*words, *[0] * (8 - len(words))]], np.int32)


def layer_rows(layers: Layers, name: str) -> Rows:
    weights, biases, shift = (np.asarray(part) for part in quantised(layers.weights[name]))
    side, _, inputs, outputs = weights.shape
    # The kernels add 64 to a feature, where the training takes its centre away.
    offsets = np.array(layers.centres[name]) + 64
    biases = biases - offsets @ weights[0, 0, inputs - len(offsets) :]
    by_word = weights.astype(np.int8).reshape(side * side, inputs // 4, 4, outputs // 8, 8)
    words = (
        np.ascontiguousarray(by_word.transpose(3, 1, 0, 4, 2))
        .view("<i4")
        .reshape(outputs // 8, -1, 8)
    )
    tiles = np.hstack([biases.astype(np.int32).reshape(-1, 1, 8), words])
    return np.vstack([row(words.shape[1], outputs // 8, int(shift)), *tiles])


def exported(design: Design, layers: Layers) -> bytes:
    body = np.vstack([layer_rows(layers, name) for name in layers.centres])
    heading = (
        row(3 + len(body), design.is_lean, *design.spacings),
        row(*design.encoder_depths),
        row(*design.decoder_depths),
    )
    return np.vstack([*heading, body]).astype("<i4").tobytes()
