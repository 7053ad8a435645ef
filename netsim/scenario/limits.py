"""Sizes past which input is refused at once."""

RELAYS = 2_000
WARDENS = 256
GROUPS = 4_096
SAMPLES = 10**9
COORDINATE_M = 1e9
FILE_BYTES = 16 * 2**20
SLOTS = 10**9
SEED = 2**63 - 1
MESSAGE_SLOTS = 10_000
