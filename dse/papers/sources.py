"""The four papers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Paper:
    """`notebooks` maps each module of `dse.papers` on this paper to the notebook that shows it."""

    name: str
    title: str
    tables: tuple[str, ...]
    notebooks: dict[str, str]


PAPERS = (
    Paper(
        "Kuo",
        "High Performance Post-Quantum Key Exchange on FPGAs",
        ("2", "3"),
        {"kuo": "03-kuo", "kuo_ntt": "04-nguyen"},
    ),
    Paper(
        "Nguyen",
        "A High-Level Synthesis Approach to the Software/Hardware Codesign of NTT-based "
        "Post-Quantum Cryptography Algorithms",
        ("I", "II", "III"),
        {"nguyen": "04-nguyen"},
    ),
    Paper(
        "Bian",
        "Filianore: Better Multiplier Architectures for LWE-based Post-Quantum Key Exchange",
        ("1", "2", "3", "4", "5", "6"),
        {"bian": "05-bian"},
    ),
    Paper(
        "Xie",
        "Efficient Hardware Implementation of Finite Field Arithmetic AB+C for Binary Ring-LWE "
        "based Post-Quantum Cryptography",
        ("5", "6"),
        {"xie": "06-xie"},
    ),
)
