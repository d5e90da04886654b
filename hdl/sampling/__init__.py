"""Samplers of uniform and binomial values, and a random source."""
