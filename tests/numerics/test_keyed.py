import numpy as np
import pytest
from scipy import special, stats

from netsim.numerics.gamma import gamma_from_normal
from netsim.numerics.keyed import Draws, _philox, philox_uniforms

LANES = np.arange(100_000, dtype=np.uint32)
DRAWS = Draws(0, LANES // 100, LANES % 100)
# Random123's known answers for Philox4x32-10: key, counter, output.
VECTORS = [
    ((0, 0), (0, 0, 0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
    ((0xFFFFFFFF,) * 2, (0xFFFFFFFF,) * 4, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
    (
        (0xA4093822, 0x299F31D0),
        (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344),
        (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
    ),
]


@pytest.mark.parametrize(("key", "counter", "output"), VECTORS)
def test_philox_gives_the_published_vectors(key, counter, output):
    assert _philox(np.uint64(key[0] | key[1] << 32), *map(np.uint64, counter)) == output


@pytest.mark.parametrize(("key", "counter", "output"), VECTORS[:2])
def test_the_vector_loop_gives_them_in_every_lane(key, counter, output):
    replication, slot, node, other = (np.full(37, word, np.uint32) for word in counter)
    uniforms = philox_uniforms(np.uint64(key[0] | key[1] << 32), replication, slot, node[None], other[None], 2)
    assert (np.floor(uniforms[:, 0].T * 2**32) == output[:2]).all()


@pytest.mark.parametrize(("sampler", "law"), [("uniform", "uniform"), ("normal", "norm"), ("exponential", "expon")])
def test_samplers_follow_their_laws(sampler, law):
    assert stats.kstest(getattr(DRAWS.stream("a"), sampler)(), law).pvalue > 1e-3


def test_streams_nodes_seeds_and_pairs_are_uncorrelated():
    other_seed = Draws(1, DRAWS.replication, DRAWS.slot)
    streams = [DRAWS.stream("a"), DRAWS.stream("b"), DRAWS.stream("a", 1), other_seed.stream("a")]
    rows = [row for stream in streams for row in stream.normal_pair()]
    assert np.abs(np.corrcoef(rows) - np.eye(8)).max() < 4.5 / np.sqrt(len(LANES))


def test_a_link_is_the_same_both_ways():
    assert (DRAWS.stream("a", 3, 9).uniform() == DRAWS.stream("a", 9, 3).uniform()).all()


@pytest.mark.parametrize("shape", [0.5, 1, 9.5, 99.5, 1e5])
def test_gamma_quantiles_are_exact_to_a_millionth(shape):
    normal = np.linspace(-5, 5, 1234)
    assert special.gammainc(shape, gamma_from_normal(normal, shape)) == pytest.approx(special.ndtr(normal), abs=3e-6)
