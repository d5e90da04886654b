"""What the measurements say of Bian's units, in sentences."""

import math

import pandas as pd

from dse.flows.asic import ENERGY_TIE
from dse.papers.bian import explore, tables
from dse.papers.bian.rows import measured
from dse.results.ranking import is_tie


def answer(results: pd.DataFrame) -> str:
    """Whether LWE matches Ring-LWE in energy, with the figures behind that, in Markdown."""
    ratios, pipelines = (
        tables.ratios(results).loc[:, "measured"].to_dict(),
        tables.energy_ratios(results),
    )
    if any(map(math.isnan, [*ratios.values(), *pipelines.values()])):
        return "These results lack `asic` rows for the paper's four units: run `dse sweep bian`."
    least, most = min(pipelines.values()), max(pipelines.values())
    verdict = "It depends on the pipelines, which the paper does not give"
    if most <= 1 + ENERGY_TIE:
        verdict = "Yes, on this flow"
    elif least > 1 + ENERGY_TIE:
        verdict = "Not on this flow"
    memory = explore.with_memory(results).loc[:, "F-II skipping / R-F, published"]
    return (
        f"**{verdict}.** When it skips zeros, Frodo-II takes {least:.2f} to {most:.2f} times "
        f"R-Filianore's energy; the paper has {memory[0]:.2f}. That leaves out memory: at 1 pJ a "
        f"byte, the paper's own figures would give {memory[1]:.1f}.\n\n"
        f"Filianore is {ratios['area, R-F / F-I']:.1f} to {ratios['area, R-F / F-II']:.1f} times "
        "smaller than R-Filianore (published: 8 to 12). Against Frodo-Rec, Alice's energy falls "
        f"{ratios['energy, F-Rec / F-I']:.1f} times with Frodo-I and "
        f"{ratios['energy, F-Rec / F-II skipping']:.1f} times with Frodo-II and skipping "
        f"(published: 6 and 18).{_against_plain(results)}"
    )


def _against_plain(results: pd.DataFrame) -> str:
    ours, plain = (measured(results, "F-II", multiplier=kind) for kind in ("filianore", "plain"))
    area, energy = (ours[column] / plain[column] for column in ("nand2", "energy_nj"))
    if math.isnan(area * energy):
        return ""
    tie = ", which is a tie" if is_tie(energy, 1, ENERGY_TIE) else ""
    return (
        f" Frodo-II's unit has {area:.0%} of the area that it would have with a plain multiplier, "
        f"and {energy:.0%} of the energy{tie}."
    )
