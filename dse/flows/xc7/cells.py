"""How 7-series cells behave: Yosys's models, and here the block RAMs."""

from dse.sim.gates import Library
from dse.sim.gates.block_ram import RamPort, block_ram
from dse.sim.gates.cell import Cell
from dse.sim.gates.table import ZERO, Nets, NoModel

_SHOWS = {"WRITE_FIRST": "new", "READ_FIRST": "old", "NO_CHANGE": "held"}
#: The pins of ports A and B.
_PINS = {
    "clock": ("CLKARDCLK", "CLKBWRCLK"),
    "enable": ("ENARDEN", "ENBWREN"),
    "address": ("ADDRARDADDR", "ADDRBWRADDR"),
    "writes": ("WEA", "WEBWE"),
    "reset": ("RSTRAMARSTRAM", "RSTRAMB"),
}


def _ram(cell: Cell) -> None:
    """A RAMB18E1 or RAMB36E1. If one port has the data pins of both, A reads and B writes."""
    table, scale = cell.table, 1 if cell.kind == "RAMB18E1" else 2
    widest = 18 * scale
    widths = (0, 1, 2, 4, 9, 18, 36, 72)[: 6 + scale]
    is_simple = cell.mode("RAM_MODE", "TDP", "SDP") == "SDP"
    for name in cell.parameters:
        if name.startswith("IS_"):
            cell.mode(name, 0)
    for name in ("EN_ECC_READ", "EN_ECC_WRITE"):
        cell.mode(name, "FALSE")
    cell.mode("INIT_FILE", "NONE")

    def pins(direction: str, side: str, width: int) -> Nets:
        sides, width = ("AB", widest) if width > widest else (side, width)
        data = [cell.bus(f"D{direction}{s}D{direction}", width - width // 9) for s in sides]
        ninths = [cell.bus(f"D{direction}P{s}D{direction}P", width // 9) for s in sides]
        return [net for nets in data + ninths for net in nets]

    def word(name: str, side: str, width: int) -> int:
        if width <= widest:
            return cell.number(f"{name}_{side}")
        low, high = (divmod(cell.number(f"{name}_{s}"), 1 << 16 * scale) for s in "AB")
        return low[1] | high[1] << 16 * scale | (low[0] | high[0] << 2 * scale) << 32 * scale

    def port(side: str) -> RamPort:
        pin = {role: names["AB".index(side)] for role, names in _PINS.items()}
        cell.mode(f"DO{side}_REG", 0)
        read, written = (cell.mode(f"{use}_WIDTH_{side}", *widths) for use in ("READ", "WRITE"))
        if max(read, written) > widest and not is_simple:
            raise NoModel(f"{cell.kind} with two ports of {max(read, written)} bits")
        shows = _SHOWS[cell.mode(f"WRITE_MODE_{side}", *_SHOWS)]
        address = cell.bus(pin["address"], 14 + 2 * (scale - 1))
        enable = cell.pin(pin["enable"])
        reset = table.select(enable, cell.pin(pin["reset"]), ZERO)
        writes = cell.bus(pin["writes"], max(written // 9, 1))
        if cascade[side] != "NONE":
            is_mine = table.inverted(address[15], cascade[side] == "LOWER")
            writes = [table.select(is_mine, net, ZERO) for net in writes]
        return RamPort(
            clock=cell.pin(pin["clock"]),
            enable=enable,
            address=address[: 13 + scale],
            data=pins("I", side, written),
            write_enables=writes,
            read_width=read,
            shows=shows,  # pyright: ignore[reportArgumentType]
            keeps_old_for_others=shows == "old",
            reset=reset,
            reset_value=word("SRVAL", side, read),
            initial_value=word("INIT", side, read),
        )

    def contents(name: str, rows: int) -> int:
        return sum(cell.number(f"{name}_{row:02X}") << 256 * row for row in range(rows))

    cascade = {s: cell.mode(f"RAM_EXTENSION_{s}", "NONE", "LOWER", "UPPER") for s in "AB"}
    ports = [port("A"), port("B")]
    words = block_ram(table, contents("INIT", 64 * scale), contents("INITP", 8 * scale), ports)
    for side, reader, nets in zip("AB", ports, words, strict=True):
        if cascade[side] == "LOWER":
            cell.drive(f"CASCADEOUT{side}", nets)
        elif cascade[side] == "UPPER" and nets:
            nets = [_from_either_half(cell, side, reader, nets[0])]
        for net, source in zip(pins("O", side, len(nets)), nets, strict=True):
            cell.drive_net(net, source)


def _from_either_half(cell: Cell, side: str, port: RamPort, upper: int) -> int:
    """Two blocks make 64K words of one bit, and the top address bit chooses between them."""
    table, following = cell.table, cell.table.net()
    top_bit = cell.bus(_PINS["address"]["AB".index(side)], 16)[15]
    was_upper = table.flop(port.clock, following)
    table.drive(following, table.select(port.enable, top_bit, was_upper))
    return table.select(was_upper, upper, cell.pin(f"CASCADEIN{side}"))


LIBRARY = Library(
    "read_verilog -defer +/xilinx/cells_sim.v",
    {"RAMB18E1": _ram, "RAMB36E1": _ram},
    # Yosys leaves open the reset of a register that it uses with none, such as the pre-adder's.
    low_if_open={"DSP48E1": ("RSTA", "RSTB", "RSTC", "RSTD", "RSTM", "RSTP")},
)
