"""What the two published architectures share: an engine's ports, and the streams around it."""
