// Runs a bench on any model: phases on standard input, what was seen on standard output.
// `driver.py` writes and reads both, and `interpreted.py` keeps the same rules, cycle for cycle.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr uint64_t STALL_PERIOD = 251;

struct Stream {
    bool is_input;
    size_t word_bytes, port_bytes;  // a word in the bench, and the part of it that the port holds
    uint32_t *payload, *valid, *ready;  // no `ready` means no back-pressure

    uint64_t count, moved, first, last;
    bool offering;
    uint8_t stalls[STALL_PERIOD];
    std::vector<uint8_t> words;
    std::vector<uint64_t> arrivals;
};

void read_exactly(void *to, size_t bytes) {
    if (bytes && fread(to, bytes, 1, stdin) != 1) exit(3);
}

void write_all(const void *from, size_t bytes) {
    if (bytes && fwrite(from, bytes, 1, stdout) != 1) exit(4);
}

void begin_phase(Stream &s) {
    read_exactly(&s.count, sizeof s.count);
    read_exactly(s.stalls, STALL_PERIOD);
    s.words.resize(s.is_input ? s.count * s.word_bytes : 0);
    read_exactly(s.words.data(), s.words.size());
    s.arrivals.clear();
    s.moved = s.first = s.last = 0;
    s.offering = false;
}

void drive(Stream &s, uint64_t stall_index) {
    bool willing = s.moved < s.count && !s.stalls[stall_index];
    if (s.is_input) {
        s.offering |= willing;  // a word once offered stays until it is taken
        *s.valid = s.offering;
        if (s.offering) memcpy(s.payload, &s.words[s.moved * s.word_bytes], s.port_bytes);
    } else if (s.ready) {
        *s.ready = willing;
    }
}

// Records a transfer, and says whether it is one that the phase was waiting for.
bool sample(Stream &s, uint64_t cycle) {
    if (!*s.valid || (s.ready && !*s.ready)) return false;
    if (!s.is_input) {
        s.words.resize((s.moved + 1) * s.word_bytes);
        memcpy(&s.words[s.moved * s.word_bytes], s.payload, s.port_bytes);
        s.arrivals.push_back(cycle);
    }
    if (!s.moved) s.first = cycle;
    s.last = cycle;
    s.offering = false;
    return ++s.moved <= s.count;
}

void end_phase(const Stream &s) {
    uint64_t head[] = {s.moved, s.first, s.last};
    write_all(head, sizeof head);
    if (s.is_input) return;
    write_all(s.words.data(), s.words.size());
    write_all(s.arrivals.data(), s.arrivals.size() * sizeof(uint64_t));
}

// `step(level)` sets the clock, and lets the model settle on its inputs.
template <class Step> int run_bench(std::vector<Stream> &streams, Step step) {
    uint64_t cycle = 0, limits[2];
    while (fread(limits, sizeof limits, 1, stdin) == 1) {
        const uint64_t min_cycles = limits[0], patience = limits[1], start = cycle;
        for (auto &s : streams) begin_phase(s);
        uint64_t idle = 0;
        while (idle < patience) {
            bool waiting = false, moved = false;
            for (auto &s : streams) waiting |= s.moved < s.count;
            if (!waiting && cycle - start >= min_cycles) break;
            for (auto &s : streams) drive(s, (cycle - start) % STALL_PERIOD);
            step(false);
            for (auto &s : streams) moved |= sample(s, cycle);
            idle = moved || !waiting ? 0 : idle + 1;
            step(true);
            cycle++;
        }
        uint64_t head[] = {start, cycle, idle >= patience};
        write_all(head, sizeof head);
        for (auto &s : streams) end_phase(s);
        if (fflush(stdout)) return 4;
    }
    return 0;
}
