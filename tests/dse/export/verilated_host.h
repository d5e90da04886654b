// A host for the driver: each access is a Wishbone cycle on the Verilated module `dut`.
#include <cstdio>
#include <cstdlib>

#include "Vdut.h"
#include "driver.h"

static void tick(Vdut *top) {
    top->clk_i = 0, top->eval();
    top->clk_i = 1, top->eval();
}

static uint32_t cycle(void *base, uint32_t offset, bool is_write, uint32_t value) {
    Vdut *top = (Vdut *)base;
    top->cyc_i = top->stb_i = 1, top->we_i = is_write, top->sel_i = 15;
    top->adr_i = offset, top->dat_i = value;
    tick(top);
    if (!top->ack_o) abort();
    const uint32_t answer = top->dat_o;
    top->cyc_i = top->stb_i = 0;
    tick(top);
    return answer;
}

static dut attach() {
    Vdut *top = new Vdut;
    top->rst_i = 1, tick(top), top->rst_i = 0;
    return {
        top,
        [](void *base, uint32_t offset) { return cycle(base, offset, false, 0); },
        [](void *base, uint32_t offset, uint32_t value) { cycle(base, offset, true, value); },
    };
}
