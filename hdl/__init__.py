"""Amaranth circuits for lattice cryptography. Nothing here touches files or tools."""
