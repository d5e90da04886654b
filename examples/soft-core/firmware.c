/* One exchange, timed. The seeds are fixed so that it can be checked: real ones must be random. */
#include "driver.h"

enum { CHARACTER, NUMBER, CYCLES };
#define CONSOLE ((volatile uint32_t *)0x20000000)

static uint8_t seeds[96], ek[1184], dk[2400], c[1088], sent[32], received[32];

static void print(const char *text) {
    while (*text) CONSOLE[CHARACTER] = (uint32_t)*text++;
}

static void report(const char *name, enum kem_result result, uint32_t began) {
    const uint32_t cycles = CONSOLE[CYCLES] - began;
    print(name);
    print(result == KEM_OK ? ": " : " FAILED after ");
    CONSOLE[NUMBER] = cycles;
    print(" cycles\n");
}

static void print_key(const uint8_t *key) {
    print("key ");
    for (int at = 0; at < 64; at++)
        CONSOLE[CHARACTER] = (uint32_t)"0123456789abcdef"[key[at / 2] >> (at % 2 ? 0 : 4) & 15];
    print("\n");
}

__attribute__((section(".text.start"))) void _start(void) {
    static struct kem core = {.base = (void *)0x10000000};
    uint32_t began;
    for (int at = 0; at < 96; at++) seeds[at] = (uint8_t)at;
    if (kem_reset(&core) != KEM_OK) __builtin_trap();

    began = CONSOLE[CYCLES];
    report("keypair", kem_keypair(&core, seeds, seeds + 32, dk, ek), began);
    began = CONSOLE[CYCLES];
    report("encapsulate", kem_encapsulate(&core, ek, seeds + 64, c, sent), began);
    began = CONSOLE[CYCLES];
    report("decapsulate", kem_decapsulate(&core, c, dk, received), began);
    print_key(sent);
    print_key(received);
    __builtin_trap();
}
