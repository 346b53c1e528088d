"""Random streams that make a result independent of batching and of numpy's version."""

from collections.abc import Callable
from functools import cache
from zlib import crc32

import numpy as np

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Seed


def stable(rng: np.random.Generator) -> np.random.RandomState:
    """The same stream, through the samplers that numpy promises never to change.

    `Generator.binomial` and `multinomial` give other draws in numpy 2.6 than in 2.4.
    """
    return np.random.RandomState(rng.bit_generator)


Streams = Callable[..., np.random.Generator]
"""`streams("noise", 2)` is a generator that carries on from where that name last stopped.

Give each draw in the code a name of its own, put the batch's axis first, and let no item's number
of draws depend on the other items. Each item then gets the same numbers in any batch.
"""


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ArgumentError(
            f"rng must be a whole number, zero or more, or a numpy Generator, not {rng!r}."
        ) from None


def root_entropy(rng: Seed) -> int:
    return int.from_bytes(generator(rng).bytes(16), "little")


def named_streams(entropy: int, purpose: str) -> Streams:
    @cache
    def stream(*name: str | int) -> np.random.Generator:
        key = [crc32(str(part).encode()) for part in (purpose, *name)]
        return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=key))

    return stream
