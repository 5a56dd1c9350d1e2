"""Makes the refinement's weights from a seed. `scripts/train` runs it."""

import argparse
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax

from dataset import Dataset
from export import exported
from layers import Layers
from network import DESIGNS
from trainer import Trainer

REPORT_STEPS = 2000


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/train", formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--matcher", type=Path, required=True, help="the built matcher.rs")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path(__file__).parent.parent / "src/stereo/weights.bin",
        help="the file to write",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the scenes and the first weights")
    parser.add_argument("--pairs", type=int, default=14000, help="to render, at 1.6 MB each")
    parser.add_argument("--steps", type=int, default=24000, help="for each network")
    parser.add_argument("--batch", type=int, default=8, help="pairs in a step")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log = logging.getLogger("train")
    log.setLevel(logging.INFO)
    # The renderers and the matchers need their share of the GPU.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    # This forks, and so comes before JAX starts its threads.
    data = Dataset(args.seed, args.pairs, args.matcher, list(DESIGNS))

    def compiled(preset: str) -> Trainer:
        return Trainer(DESIGNS[preset], args.seed, data.pairs | data.matches[preset], args.batch)

    # Each network's step is compiled while the one before it trains.
    presets, networks = list(reversed(DESIGNS)), {}
    with ThreadPoolExecutor(1) as pool:
        trainers = pool.map(compiled, presets)
        data.wait()
        log.info("rendered and matched %d pairs", args.pairs)
        pairs, matches = jax.device_put((data.pairs, data.matches))
        for preset, trainer in zip(presets, trainers, strict=True):
            for first in range(0, args.steps, REPORT_STEPS):
                steps = range(first, min(first + REPORT_STEPS, args.steps))
                figures = trainer.advance(pairs | matches[preset], steps, args.steps)
                log.info(
                    "%s %d: %s",
                    preset,
                    steps.stop,
                    " ".join(f"{name} {value:.3f}" for name, value in figures.items()),
                )
            networks[preset] = exported(
                trainer.design, Layers(trainer.state.weights, None, trainer.layers.centres)
            )

    staged = args.out.with_suffix(".new")
    staged.write_bytes(b"".join(networks[preset] for preset in DESIGNS))
    staged.replace(args.out)


if __name__ == "__main__":
    main()
