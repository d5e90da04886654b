"""Textbook arithmetic and protocols. Nothing here shares arithmetic with `hdl`."""
