"""Parameter sets: rating one, and finding those that meet a target."""

from dse.analysis.sets.catalogue import NAMED, estimate, parameter_set
from dse.analysis.sets.finding import find_sets

__all__ = ["NAMED", "estimate", "find_sets", "parameter_set"]
