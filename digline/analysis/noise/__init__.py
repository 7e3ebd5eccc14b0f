"""Tolerance statistics: how much an unchanged system varies."""

from digline.analysis.noise.measuring import noise
from digline.analysis.noise.result import Noise

__all__ = ["Noise", "noise"]
