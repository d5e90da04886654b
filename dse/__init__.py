"""Design-space exploration for lattice-cryptography hardware."""
