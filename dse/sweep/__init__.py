"""Sweep file → points → workers → cache → rows."""

#: Seconds that one point may take.
DEFAULT_TIMEOUT = 3600
