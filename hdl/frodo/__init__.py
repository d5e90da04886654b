"""Filianore and R-Filianore: the arithmetic units of Bian, Hiromoto and Sato (DAC 2019)."""
