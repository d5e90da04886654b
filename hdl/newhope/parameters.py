"""The sizes of NewHope (USENIX Security 2016), and the word in which its messages travel."""

from amaranth.lib import data

from hdl.rings import RINGS

RING = RINGS["newhope"]
N, Q = RING.n, RING.q

#: Coefficients i, i + 256, i + 512 and i + 768 give key bit i. They differ in these index bits.
GROUP_BITS = (8, 9)
GROUP = 1 << len(GROUP_BITS)
GROUPS = N // GROUP
HINT_BITS = 2

#: Messages are packed and unpacked four neighbouring coefficients at a time.
QUAD_BITS = (0, 1)
QUAD = 1 << len(QUAD_BITS)
QUADS = N // QUAD

#: A Keccak round is about this deep. Shallower stages leave the round alone on the critical path,
#: where ECP5 synthesis spends LUTs freely to shorten it.
ADDERS_PER_STAGE = 3

WORD_BITS = 64
MESSAGE_WORD = data.StructLayout({"data": WORD_BITS, "last": 1})
POLYNOMIAL_WORDS = N * RING.bits // WORD_BITS
SEED_WORDS = 4
HINT_WORDS = N * HINT_BITS // WORD_BITS
#: The words that each party sends.
SENT_WORDS = {"alice": POLYNOMIAL_WORDS + SEED_WORDS, "bob": POLYNOMIAL_WORDS + HINT_WORDS}
