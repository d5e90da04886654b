"""Prints docs/errata.md."""

import sys

from dse.papers.overview import errata_page

sys.stdout.buffer.write(errata_page().encode())
