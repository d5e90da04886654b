"""Cores behind buses: their own benches, other projects' bus models, and the C driver."""

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from kyber_py.ml_kem import ML_KEM_768

import dse
from dse.export import export
from dse.export.bus import BUSES
from dse.reference import newhope

HERE = Path(__file__).parent
slow = pytest.mark.slow


@pytest.mark.parametrize("bus", BUSES)
def test_a_bus_passes_its_own_bench_and_a_model_written_elsewhere(
    bus, tmp_path, icarus, lint, leave_verifying_to_icarus, monkeypatch
):
    export(dse.design("ntt", n=16, q=97, butterflies=1), tmp_path, bus=bus)
    lint(tmp_path)
    for options in ((), ("+reset=300",)):
        run = icarus(tmp_path, *options)
        assert run.stdout.endswith("PASS\n"), run.stdout[-400:]

    monkeypatch.syspath_prepend(HERE)
    runner, common = (
        get_runner("icarus"),
        {"hdl_toplevel": "ntt_core", "build_dir": tmp_path / "sim"},
    )
    runner.build(sources=[tmp_path / "core.v"], **common)
    assert get_results(runner.test("bus_models", extra_env={"BUS": bus}, **common)) == (1, 0)


@pytest.mark.parametrize(
    ("name", "bus"),
    [
        ("modmul", "wishbone"),
        pytest.param("keccak", "axi4-stream", marks=slow),
        *(
            pytest.param(name, "axi4-lite", marks=slow)
            for name in ("brlwe", "frodo", "matvec", "sampler")
        ),
    ],
)
def test_one_wrapper_serves_other_families(name, bus, tmp_path, icarus, leave_verifying_to_icarus):
    export(dse.design(name, **dse.designs.family(name).small), tmp_path, bus=bus)
    run = icarus(tmp_path)
    assert run.stdout.endswith("PASS\n"), run.stdout[-400:]


def verilated(design, folder, main):
    """A program of that `main`, the driver, and the core on Wishbone."""
    if not (shutil.which("verilator") and shutil.which("cc")):
        pytest.skip("verilator or cc is not installed")
    export(design, folder, module="dut", bus="wishbone")
    (folder / "main.cpp").write_text((HERE / "verilated_host.h").read_text() + main)
    strict = "-std=c99 -pedantic -Wall -Wextra -Wshadow -Wconversion -Werror -O2"
    build = "verilator --cc --exe --build -Wno-fatal -MAKEFLAGS OPT_FAST=-O0 --top-module dut"
    for command in (f"cc {strict} -c driver.c", f"{build} core.v main.cpp -LDFLAGS ../driver.o"):
        done = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
    return folder / "obj_dir/Vdut"


def test_the_driver_packs_wide_words_and_times_out(tmp_path, leave_verifying_to_icarus):
    main = """
    int main() {
        dut core = attach();
        uint32_t a[16] = {0, 8380416}, b[16], c[16];
        for (int i = 0; i < 16; i++) b[i] = 8380400 - 499999 * i;
        if (dut_reset(&core) || dut_multiply(&core, a, b, c)) return 1;
        for (uint32_t value : c) printf("%u ", value);
        dut_array nothing_comes = {DUT_STREAM_RESULTS, NULL, c, 16, 23};
        core.patience = 50;
        return dut_transfer(&core, &nothing_comes, 1, DUT_STREAMS) != DUT_TIMEOUT;
    }
    """
    program = verilated(dse.design("ntt", n=16, q=8380417, butterflies=1, lanes=4), tmp_path, main)
    b = [8380400 - 499999 * i for i in range(16)]
    printed = subprocess.run([program], capture_output=True, check=True).stdout
    assert [*map(int, printed.split())] == [b[15], *(8380417 - value for value in b[:15])]


@slow
def test_the_driver_completes_an_ml_kem_exchange(tmp_path, leave_verifying_to_icarus):
    main = """
    int main() {
        dut core = attach();
        static uint8_t seeds[96], ek[1184], dk[2400], c[1088], sent[32], received[32];
        if (fread(seeds, 96, 1, stdin) != 1 || dut_reset(&core)) return 1;
        if (dut_keypair(&core, seeds, seeds + 32, dk, ek)) return 2;
        if (dut_encapsulate(&core, ek, seeds + 64, c, sent)) return 3;
        if (dut_decapsulate(&core, c, dk, received)) return 4;
        fwrite(ek, 1184, 1, stdout), fwrite(dk, 2400, 1, stdout), fwrite(sent, 32, 1, stdout);
        fwrite(c, 1088, 1, stdout), fwrite(received, 32, 1, stdout);
        dk[2340] ^= 1;
        return dut_decapsulate(&core, c, dk, received) != DUT_REFUSED || core.refusal != 1;
    }
    """
    program, seeds = verilated(dse.design("ml-kem"), tmp_path, main), bytes(range(96))
    ek, dk = ML_KEM_768._keygen_internal(seeds[:32], seeds[32:64])
    key, c = ML_KEM_768._encaps_internal(ek, seeds[64:])
    printed = subprocess.run([program], input=seeds, capture_output=True, check=True).stdout
    assert printed == ek + dk + key + c + key


@slow
def test_the_driver_hashes_messages_of_any_length(tmp_path, leave_verifying_to_icarus):
    main = """
    int main() {
        dut core = attach();
        uint8_t message[200], digest[32 + 301];
        for (int i = 0; i < 200; i++) message[i] = i;
        for (size_t size : {0, 7, 8, 200}) {
            if (dut_sha3_256(&core, message, size, digest)) return 1;
            if (dut_shake128(&core, message, size, digest + 32, 301)) return 2;
            fwrite(digest, sizeof digest, 1, stdout);
        }
        return dut_shake256(&core, message, 1, digest, 0) != DUT_REFUSED;
    }
    """
    program = verilated(dse.design("keccak", fold=8), tmp_path, main)
    messages = [bytes(range(size)) for size in (0, 7, 8, 200)]
    digests = (hashlib.sha3_256(m).digest() + hashlib.shake_128(m).digest(301) for m in messages)
    assert subprocess.run([program], capture_output=True, check=True).stdout == b"".join(digests)


@slow
def test_the_driver_marks_the_end_of_a_newhope_message(tmp_path, leave_verifying_to_icarus):
    main = """
    int main() {
        dut core = attach();
        static uint8_t random[32], msg_a[1824], msg_b[2048], key[32];
        if (fread(msg_b, 2048, 1, stdin) != 1) return 1;
        if (dut_offer(&core, random, msg_a) || dut_finish(&core, msg_b, key)) return 2;
        fwrite(msg_a, 1824, 1, stdout), fwrite(key, 32, 1, stdout);
    }
    """
    alice = newhope.Alice.from_random(bytes(32))
    bob = newhope.Bob.from_random(bytes(range(32)), alice.msg_a)
    program = verilated(dse.design("newhope"), tmp_path, main)
    done = subprocess.run([program], input=bob.msg_b, capture_output=True, check=True)
    assert done.stdout == alice.msg_a + bob.key


@slow
@pytest.mark.parametrize(
    ("design", "body", "printed"),
    [
        (
            dse.design("modmul", q=3329),
            "uint16_t ab[] = {3328, 1000}, c[1]; dut_multiply(&core, ab, c);",
            [2329],
        ),
        # X · (1 + 2X + 3X² + 4X³) + 10 in Z_256[X]/(X⁴ + 1).
        (
            dse.design("brlwe", n=4),
            "uint16_t a[] = {1, 2, 3, 4}, e[] = {10, 0, 0, 0}, c[4]; uint8_t b[] = {0, 1, 0, 0};"
            "dut_multiply_add(&core, a, b, e, c);",
            [6, 1, 2, 3],
        ),
    ],
)
def test_the_driver_has_calls_for_the_units(
    design, body, printed, tmp_path, leave_verifying_to_icarus
):
    main = f'int main() {{ dut core = attach(); {body} for (int v : c) printf("%d ", v); }}'
    done = subprocess.run([verilated(design, tmp_path, main)], capture_output=True, check=True)
    assert [*map(int, done.stdout.split())] == printed


def test_fusesoc_reads_the_core_file_and_gathers_its_files(tmp_path, leave_verifying_to_icarus):
    export(dse.design("modmul", q=97), tmp_path / "core", module="dut", bus="wishbone")
    fusesoc = [Path(sys.executable).with_name("fusesoc"), "--cores-root", "core"]
    setup = ["run", "--setup", "--target", "alone", "--tool", "icarus", "lwe-dse:cores:dut"]
    done = subprocess.run([*fusesoc, *setup], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"core.v", "core.sdc"} <= {path.name for path in (tmp_path / "build").rglob("*")}


@slow
def test_the_example_runs_the_driver_on_a_soft_core(tmp_path):
    script = HERE.parents[2] / "examples/soft-core/run.py"
    done = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    key, _ = ML_KEM_768._encaps_internal(
        ML_KEM_768._keygen_internal(bytes(range(32)), bytes(range(32, 64)))[0], bytes(range(64, 96))
    )
    assert re.findall(r"key (\w+)", done.stdout) == [key.hex()] * 2
    assert len(re.findall(r"\d+ cycles", done.stdout)) == 3


def test_the_data_sheet_defines_the_operations_of_this_very_ring(tmp_path):
    export(dse.design("ntt", n=16, q=17, butterflies=1), tmp_path, bus="AXI-Lite")
    sheet = (tmp_path / "datasheet.md").read_text(encoding="utf-8")
    assert "FIPS" not in sheet
    for text in (
        "stops a layer early",
        "3^(2·r(i)+1)",
        "a0·b0 + γ·a1·b1",
        "| 0x08 | status",
        "## Timing",
    ):
        assert text in sheet
    assert "`POINTWISE`." in sheet and "TWIST" not in sheet


def test_common_tools_meet_no_long_loop_and_no_missing_timescale(
    tmp_path, leave_verifying_to_icarus
):
    export(dse.design("ntt", n=8192, q=65537, butterflies=1), tmp_path)
    verilog = (tmp_path / "core.v").read_text(encoding="utf-8")
    loops = re.findall(r"for \(__k = (\d+); __k < (\d+)", verilog)
    assert max(int(end) - int(start) for start, end in loops) <= 5000 < int(loops[-1][1])
    assert verilog.index("`timescale") < verilog.index("\nmodule ")
    assert len(re.findall("^// .*\n(?:\\(\\*.*\n)*module ", verilog, re.M)) == verilog.count(
        "\nmodule "
    )


def test_pick_for_a_part_offers_what_fits_and_says_whose_clock_it_shows(cli):
    done = cli(
        "pick",
        "ntt",
        "ring=ml-dsa",
        "--by",
        "time_us",
        "--device",
        "LFE5U-25F",
        "--speed",
        7,
        "--top",
        1,
    )
    assert "not routed on one: the clocks are an LFE5U-85F-8's" in done.err
    assert re.search(r"butterflies=4 .* --option device=25k --option speed=7", done.err)
