"""Modular reducers, one to a file. Importing this package registers the built-in ones."""

from hdl.arith.reducers.barrett import Barrett
from hdl.arith.reducers.base import REDUCERS, Reducer
from hdl.arith.reducers.division import Division
from hdl.arith.reducers.filianore import Filianore
from hdl.arith.reducers.kred import KRed, KRed2x
from hdl.arith.reducers.montgomery import Montgomery

__all__ = [
    "REDUCERS",
    "Barrett",
    "Division",
    "Filianore",
    "KRed",
    "KRed2x",
    "Montgomery",
    "Reducer",
]
