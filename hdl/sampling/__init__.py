"""Keccak, the samplers that it feeds, and a ring-oscillator source of random bits."""
