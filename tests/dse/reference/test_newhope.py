import numpy as np
import pytest

from dse.reference import newhope


def test_the_software_peer_reproduces_every_field_of_the_authors_transcripts(vectors):
    for case in vectors("newhope_usenix")["transcripts"]:
        alice = newhope.Alice(bytes.fromhex(case["seed_preimage"]), case["s"], case["e"])
        bob = newhope.Bob(alice.msg_a, *(case[name] for name in ("s1", "e1", "e2", "dither")))
        finished = alice.finish(bob.msg_b)
        noise_seeds = {role: bytes.fromhex(case[f"noise_seed_{role}"]) for role in ("alice", "bob")}

        def noise(role, nonce, seeds=noise_seeds):
            return newhope.binomial(chacha20(seeds[role], nonce, 4096))

        computed = vars(alice) | vars(bob)
        computed |= {"s": noise("alice", 0), "e": noise("alice", 1)}
        computed |= {name: noise("bob", nonce) for nonce, name in enumerate(("s1", "e1", "e2"))}
        computed |= {
            "dither": newhope.unpack(chacha20(noise_seeds["bob"], 3 << 56, 32), 1),
            "v": bob.transcript.v,
            "r": bob.transcript.hints,
            "v_alice": finished.v,
            "nu_bob": bob.transcript.nu,
            "nu_alice": finished.nu,
            "key_bob": bob.key,
            "key_alice": finished.key,
        }
        for name in case.keys() - {"name", "seed_preimage", "noise_seed_alice", "noise_seed_bob"}:
            value = computed[name]
            assert (value.hex() if isinstance(value, bytes) else value.tolist()) == case[name], name


def chacha20(key, nonce, size):
    """The key stream that the authors' code draws its noise from, with a 64-bit nonce."""
    blocks = -(-size // 64)
    start = np.frombuffer(b"expand 32-byte k" + key + bytes(8) + nonce.to_bytes(8, "little"), "<u4")
    start = np.repeat(start[:, None], blocks, axis=1)
    start[12] = np.arange(blocks)
    a, b, c, d = start.reshape(4, 4, blocks).copy()
    for turn in (1, -1) * 10:
        for first, second in ((16, 12), (8, 7)):
            a += b
            d = (d ^ a) << first | (d ^ a) >> 32 - first
            c += d
            b = (b ^ c) << second | (b ^ c) >> 32 - second
        b, c, d = (np.roll(row, -turn * step, axis=0) for step, row in enumerate((b, c, d), 1))
    return (np.concatenate([a, b, c, d]) + start).T.astype("<u4").tobytes()[:size]


def test_transforms_parse_and_reconciliation_match_the_authors_cases(vectors):
    known = vectors("newhope_usenix")
    for case in known["ntt_cases"]:
        assert newhope.ntt(case["x"]).tolist() == case["ntt"]
        assert newhope.inverse_ntt(case["x"]).tolist() == case["invntt"]
    for case in known["parse_cases"]:
        assert newhope.parse(bytes.fromhex(case["seed"])).tolist() == case["a_hat"]
    for case in known["helprec_cases"]:
        assert newhope.help_rec(case["x"], [case["dither"]]).tolist() == case["r"]
    for case in known["helprec_cases"] + known["rec_cases"]:
        assert newhope.rec(case["x"], case["r"]).tolist() == [case["key_bit"]]


def test_a_message_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="msg_a has 1823 bytes, but needs 1824"):
        newhope.Bob.from_random(bytes(32), bytes(1823))
