"""The streaming architecture: a row of butterflies for each layer, joined by delay lines."""
