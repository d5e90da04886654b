"""NTT cores. Every architecture has the ports of `hdl.ntt.interface.NttCore`."""
