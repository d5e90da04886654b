"""Run by cocotb: an exported NTT for n = 16 and q = 97, driven by other projects' bus models."""

import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource
from cocotbext.wishbone.driver import WBOp, WishboneMaster

MULTIPLY = 3
CONTROL, STATUS, ENABLE, COMMAND, OPERANDS, RESULTS = 4, 8, 12, 0x40, 0x80, 0xC0
draw = random.Random(1)


def pauses():
    while True:
        yield draw.random() < 0.4


def product():
    a, b = ([draw.randrange(97) for _ in range(16)] for _ in "ab")
    return a + b, [
        sum(a[j] * b[i - j] * (1 if j <= i else -1) for j in range(16)) % 97 for i in range(16)
    ]


async def start(clock, reset, level):
    reset.value = level
    cocotb.start_soon(Clock(clock, 10, "ns").start())
    await ClockCycles(clock, 3)


async def on_streams(dut):
    await start(dut.aclk, dut.aresetn, 0)
    kinds = {
        "s_axis_command": AxiStreamSource,
        "s_axis_operands": AxiStreamSource,
        "m_axis_results": AxiStreamSink,
    }
    command, operands, results = (
        kind(AxiStreamBus.from_prefix(dut, name), dut.aclk) for name, kind in kinds.items()
    )
    dut.aresetn.value = 1
    for port in (command, operands, results):
        port.set_pause_generator(pauses())
    cases = [product() for _ in range(3)]
    for given, _ in cases:
        await command.send([MULTIPLY])
        await operands.send(given)
    for _, wanted in cases:
        assert list((await results.recv()).tdata) == wanted


async def on_axi_lite(dut):
    await start(dut.aclk, dut.aresetn, 0)
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.aclk)
    dut.aresetn.value = 1
    writer, reader = master.write_if, master.read_if
    for channel in (
        writer.aw_channel,
        writer.w_channel,
        writer.b_channel,
        reader.ar_channel,
        reader.r_channel,
    ):
        channel.set_pause_generator(pauses())

    async def access(address, word=None):
        if word is not None:
            return None if (await master.write(address, word.to_bytes(4, "little"))).resp else 0
        answer = await master.read(address, 4)
        return None if answer.resp else int.from_bytes(answer.data, "little")

    assert (await master.write(COMMAND, b"\x03")).resp
    await on_registers(access, dut.irq)


async def on_wishbone(dut):
    await start(dut.clk_i, dut.rst_i, 1)
    names = {name: f"{name}_i" for name in ("cyc", "stb", "we", "adr", "sel")}
    names |= {"datwr": "dat_i", "datrd": "dat_o", "ack": "ack_o", "err": "err_o"}
    master = WishboneMaster(dut, None, dut.clk_i, timeout=20, signals_dict=names)
    dut.rst_i.value = 0

    async def access(address, word=None):
        [answer] = await master.send_cycle([WBOp(address, word, idle=draw.randrange(4), sel=15)])
        return int(answer.datrd) if answer.ack == 1 else None

    await on_registers(access, dut.irq_o)


async def on_registers(access, interrupt):
    """`access` gives None for an error."""

    async def when_able(stream, address, word=None):
        while not await access(STATUS) >> stream & 1:
            pass
        return await access(address, word)

    assert await access(RESULTS) is await access(0x30) is await access(STATUS, 1) is None
    assert await access(OPERANDS, 42) == 0
    assert await access(OPERANDS) is await access(OPERANDS, 43) is None
    await access(CONTROL, 1)
    await access(ENABLE, 1 << 2)
    for given, wanted in (product(), product()):
        await when_able(0, COMMAND, MULTIPLY)
        assert not interrupt.value
        for word in given:
            assert await when_able(1, OPERANDS, word) == 0
        await interrupt.rising_edge
        assert [await when_able(2, RESULTS) for _ in wanted] == wanted


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def products_are_right(dut):
    benches = {"axi4-stream": on_streams, "axi4-lite": on_axi_lite, "wishbone": on_wishbone}
    await benches[os.environ["BUS"]](dut)
