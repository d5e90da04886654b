"""Cuts the one long function that CXXRTL writes into pieces that compile quickly.

A C++ compiler's time grows much faster than a function's length. In pieces, a NewHope party
compiles in half the time and runs about 15% slower, so short functions are left whole.
"""

import re

#: Lengths are counted in brackets, which is about one for each call that gets inlined.
LONGEST_WHOLE = 4000
PIECE = 400
_BODY = re.compile(r"^bool \w+::eval\(.*?\n(.*?)^\treturn converged;", re.MULTILINE | re.DOTALL)
_LOCAL = re.compile(r"^\tvalue<\d+> \w+;\n", re.MULTILINE)
# A cell's own temporaries are used only before the next such comment.
_BEFORE_CELL = re.compile(r"^(?=\t// (?:cells?|connection)\b)", re.MULTILINE)


def in_pieces(model: str) -> str:
    """`model`, with the statements of a long `eval` in lambdas that are not inlined."""
    body = _BODY.search(model)
    if body is None or body[1].count("(") <= LONGEST_WHOLE:
        return model
    declared = max((local.end() for local in _LOCAL.finditer(body[1])), default=0)
    opening, *cells = _BEFORE_CELL.split(body[1][declared:])
    pieces = [""]
    for cell in cells:
        if pieces[-1].count("(") > PIECE:
            pieces.append("")
        pieces[-1] += cell
    lambdas = "".join(f"\t[&]() __attribute__((noinline)) {{\n{piece}\t}}();\n" for piece in pieces)
    return model[: body.start(1) + declared] + opening + lambdas + model[body.end(1) :]
