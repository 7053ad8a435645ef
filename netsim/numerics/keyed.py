"""Keyed randomness: a draw is a function of (seed, stream, replication, slot, node, other node).

So it does not depend on the lane count, on the order of draws, or on which other draws are made. The
generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). No sampler here rejects, so each
needs a single attempt.
"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from netsim.arrays import Array
from netsim.numerics.kernel import inlined, kernel
from netsim.numerics.picking import as_rows

_LOW_WORD, _WORD_BITS = np.uint64(0xFFFFFFFF), np.uint64(32)
_MULTIPLIER_0, _MULTIPLIER_1 = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
_KEY_STEP_0, _KEY_STEP_1 = np.uint64(0x9E3779B9), np.uint64(0xBB67AE85)
_Word = np.uint64


@inlined
def _philox(key: _Word, c0: _Word, c1: _Word, c2: _Word, c3: _Word) -> tuple[_Word, _Word, _Word, _Word]:
    k0, k1 = key & _LOW_WORD, key >> _WORD_BITS
    for _ in range(10):
        p0, p1 = _MULTIPLIER_0 * (c0 & _LOW_WORD), _MULTIPLIER_1 * (c2 & _LOW_WORD)
        c0, c1, c2, c3 = (p1 >> _WORD_BITS) ^ c1 ^ k0, p1, (p0 >> _WORD_BITS) ^ c3 ^ k1, p0
        k0, k1 = k0 + _KEY_STEP_0, k1 + _KEY_STEP_1
    return c0 & _LOW_WORD, c1 & _LOW_WORD, c2 & _LOW_WORD, c3 & _LOW_WORD


@inlined
def _words_of(key: _Word, replication: int, slot: int, a: int, b: int) -> tuple[_Word, _Word, _Word, _Word]:
    return _philox(key, np.uint64(replication), np.uint64(slot), np.uint64(min(a, b)), np.uint64(max(a, b)))


@inlined
def uniform_pair_at(key: _Word, replication: int, slot: int, node: int) -> tuple[float, float]:
    """What `Stream.uniform_pair` gives one lane, for a kernel that cannot know beforehand how many draws it needs."""
    words = _words_of(key, replication, slot, node, 0)
    return (float(words[0]) + 0.5) * 2.0**-32, (float(words[1]) + 0.5) * 2.0**-32


@inlined
def _spread(row: Array, scratch: Array) -> Array:
    if len(row) > 1:
        return row
    scratch.fill(row[0])
    return scratch


@kernel
def philox_uniforms(key: np.uint64, replication: Array, slot: Array, node: Array, other: Array, words: int) -> Array:
    """The first one or two output words as uniforms in (0, 1), shape (words, rows, lanes).

    Args:
        replication, slot: (lanes,) counter words.
        node, other: counter words as `as_rows` gives them, taken in rising order so that a link is the same both ways.
        words: how many to give.
    """
    lanes = len(slot)
    out, spare = np.empty((words, len(node), lanes)), np.empty((2, lanes), np.uint32)
    for row in range(len(node)):
        a, b = _spread(node[row], spare[0]), _spread(other[row], spare[1])
        first, second = out[0, row], out[words - 1, row]
        if words == 1:
            for lane in range(lanes):
                first[lane] = (_words_of(key, replication[lane], slot[lane], a[lane], b[lane])[0] + 0.5) * 2.0**-32
            continue
        for lane in range(lanes):
            drawn = _words_of(key, replication[lane], slot[lane], a[lane], b[lane])
            first[lane], second[lane] = (drawn[0] + 0.5) * 2.0**-32, (drawn[1] + 0.5) * 2.0**-32
    return out


@lru_cache(maxsize=1024)
def stream_key(seed: int, stream: str) -> np.uint64:
    digest = hashlib.blake2b(f"{seed}/{stream}".encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


def of_flow(stream: str, flow: int | None) -> str:
    """The name of a flow's own stream. The first flow draws what it would draw alone."""
    return stream if flow in (None, 1) else f"{stream}/flow {flow}"


def derived_seed(seed: int, purpose: str) -> int:
    """A seed for training or calibration. It lies above every seed that a run accepts."""
    return int(stream_key(seed, purpose)) + 2**64


@dataclass(frozen=True)
class Draws:
    """The random numbers of one slot in each lane."""

    seed: int
    replication: Array
    slot: Array

    def stream(self, name: str, node: ArrayLike = 0, other: ArrayLike = 0) -> "Stream":
        """Draws for node keys that broadcast against the lanes, which are the last axis."""
        return Stream(self, name, node, other)

    def earlier(self, slots: int) -> "Draws":
        """Before slot 0 the counter wraps round, so the channel has a past from the start."""
        return self.at_slot(self.slot - np.uint32(slots)) if slots else self

    def in_lanes(self, lanes: Array | slice) -> "Draws":
        return Draws(self.seed, self.replication[lanes], self.slot[lanes])

    def at_slot(self, slot: ArrayLike) -> "Draws":
        return Draws(self.seed, self.replication, _words(slot, self.slot.shape))


@dataclass(frozen=True)
class Stream:
    """Named draws. The same call gives the same values; `named` gives independent ones."""

    draws: Draws
    name: str
    node: ArrayLike
    other: ArrayLike

    def named(self, name: str) -> "Stream":
        """Draws that are independent of these."""
        return Stream(self.draws, f"{self.name}/{name}", self.node, self.other)

    @property
    def _key(self) -> np.uint64:
        return stream_key(self.draws.seed, self.name)

    def uniform_pair(self) -> Array:
        """Two independent uniforms in (0, 1), stacked on a new first axis."""
        return self._uniforms(2)

    def uniform(self) -> Array:
        """Uniform in (0, 1)."""
        first: Array = self._uniforms(1)[0]
        return first

    def _uniforms(self, count: int) -> Array:
        draws, key = self.draws, self._key
        node, other, shape = as_rows(self.node, self.other, len(draws.slot))
        return philox_uniforms(key, draws.replication, draws.slot, node, other, count).reshape(count, *shape)

    def exponential(self) -> Array:
        """Exponential with mean 1."""
        values = self.uniform()
        return np.negative(np.log(values, out=values), out=values)

    def normal_pair(self) -> tuple[Array, Array]:
        """Two independent standard normals, by the Box-Muller transform."""
        pair = self.uniform_pair()
        # Single precision is ample for an angle, and its sine is several times faster.
        angle = np.multiply(pair[1], np.float32(2 * np.pi), dtype=np.float32).ravel()
        np.log(pair[0], out=pair[0])
        _from_polar(pair.reshape(2, -1), np.cos(angle), np.sin(angle))
        return pair[0], pair[1]

    def normal(self) -> Array:
        """Standard normal."""
        return self.normal_pair()[0]


@kernel
def _from_polar(pair: Array, cosine: Array, sine: Array) -> None:
    """In place, from the logarithm of a uniform in the first row."""
    first, second = pair[0], pair[1]
    for i in range(len(first)):
        radius = np.sqrt(-2 * first[i])
        first[i], second[i] = radius * cosine[i], radius * sine[i]


def _words(values: ArrayLike, shape: tuple[int, ...]) -> Array:
    if isinstance(values, np.ndarray) and values.shape == shape:
        return np.ascontiguousarray(values, np.uint32)
    words = np.empty(shape, np.uint32)
    words[...] = values
    return words
