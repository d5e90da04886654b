"""How ECP5 cells behave: Yosys's models, and here the multiplier and the block RAM."""

from dse.sim.gates import Library
from dse.sim.gates.block_ram import RamPort, block_ram
from dse.sim.gates.cell import Cell
from dse.sim.gates.table import ZERO, Nets, NoModel

_SHOWS = {"NORMAL": "held", "WRITETHROUGH": "new", "READBEFOREWRITE": "old"}


def _multiplier(cell: Cell) -> None:
    for register in ("INPUTA", "INPUTB", "INPUTC", "PIPELINE", "OUTPUT"):
        cell.mode(f"REG_{register}_CLK", "NONE")
    cell.mode("MULT_BYPASS", "DISABLED")
    if (cell.pin("SOURCEA"), cell.pin("SOURCEB")) != (ZERO, ZERO):
        raise NoModel("MULT18X18D with operands from its shift chain")
    operands = []
    for name in "AB":
        bits = cell.bus(name, 18)
        operands.append([*bits, cell.table.select(cell.pin(f"SIGNED{name}"), bits[-1], ZERO)])
    cell.drive("P", cell.table.product(operands[0], operands[1], 36))


def _ninths_last(width: int) -> list[int]:
    """The pins of a word in the order of `RamPort`. The pins have a ninth bit after each byte."""
    return sorted(range(width), key=lambda pin: pin % 9 == 8)


def _ram(cell: Cell) -> None:
    table = cell.table
    widths = {side: cell.mode(f"DATA_WIDTH_{side}", 18, 1, 2, 4, 9, 36) for side in "AB"}
    # At 36 bits, port A writes and port B reads, each on the pins of both.
    is_wide = 36 in widths.values()
    resets_at_once = cell.mode("RESETMODE", "SYNC", "ASYNC") == "ASYNC"

    def port(side: str) -> RamPort:
        cell.mode(f"REGMODE_{side}", "NOREG")
        cell.mode(f"CSDECODE_{side}", "0b000")
        for pin in (f"CE{side}", f"WE{side}", f"RST{side}"):
            cell.mode(f"{pin}MUX", pin)
        is_falling = cell.mode(f"CLK{side}MUX", f"CLK{side}", "INV") == "INV"
        width, address, writes = widths[side], cell.bus(f"AD{side}", 14), cell.pin(f"WE{side}")
        pins = cell.bus("DIA", 18) + cell.bus("DIB", 18) if is_wide else cell.bus(f"DI{side}", 18)
        bytes_chosen = [table.select(net, writes, ZERO) for net in address[: width // 9]]
        selects = cell.bus(f"CS{side}", 3)
        return RamPort(
            clock=table.inverted(cell.pin(f"CLK{side}"), is_falling),
            enable=table.gate(lambda ce, *cs: ce & (not any(cs)), cell.pin(f"CE{side}"), *selects),
            address=address,
            data=[pins[pin] for pin in _ninths_last(width)] if writes != ZERO else (),
            write_enables=bytes_chosen if width > 9 else [writes],
            read_width=0 if is_wide and side == "A" else width,
            shows=_SHOWS[cell.mode(f"WRITEMODE_{side}", *_SHOWS)],  # pyright: ignore[reportArgumentType]
            reset=cell.pin(f"RST{side}"),
        )

    # Each of 64 parameters holds 16 words of two bytes, a word to every 20 bits.
    rows = (cell.number(f"INITVAL_{row:02X}") for row in range(64))
    contents = [row >> 20 * word + 9 * at for row in rows for word in range(16) for at in (0, 1)]
    data = int.from_bytes(bytes(byte & 0xFF for byte in contents), "little")
    ninths = sum((byte >> 8 & 1) << index for index, byte in enumerate(contents))
    for side, word in zip(
        "AB", block_ram(table, data, ninths, [port("A"), port("B")]), strict=True
    ):
        pins: Nets = [net for _, net in sorted(zip(_ninths_last(len(word)), word, strict=True))]
        if resets_at_once:
            pins = [table.select(cell.pin(f"RST{side}"), ZERO, net) for net in pins]
        if len(pins) == 36:
            cell.drive("DOA", pins[:18])
        cell.drive(f"DO{side}", pins[-18:])


LIBRARY = Library(
    "read_verilog -defer +/lattice/cells_sim_ecp5.v", {"MULT18X18D": _multiplier, "DP16KD": _ram}
)
