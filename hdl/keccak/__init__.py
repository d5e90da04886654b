"""Keccak (FIPS 202): the permutation, the ways to hold its state, and sponges."""
