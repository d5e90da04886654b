// Simulates a mapped netlist event by event, and counts the toggles of every net.
// It stands in for a CXXRTL model behind the bench driver. `activity.py` writes gates.txt, and
// reads toggles.txt.
//
// Each gate has its own delay for each input and edge. Delays are inertial: a pulse that is over
// before a gate has responded does not pass. Pulses that do pass are the glitches.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <vector>

namespace cxxrtl {
template <size_t N> struct value { uint32_t data[(N + 31) / 32] = {}; };
template <size_t N> struct wire { value<N> curr, next; };
}  // namespace cxxrtl

class Gates {
    struct Reader { uint32_t gate; uint16_t delay[2]; uint8_t mask; };
    // Net i is driven by gate i, if it has one. `due` is when its pending change happens, or 0.
    struct Net { uint64_t table = 0; uint32_t due = 0; uint8_t row = 0, level = 0, settled = 0; };
    struct Counts { uint64_t high = 0, toggles = 0, settled_toggles = 0; };
    struct Flop { uint32_t d, q; uint8_t sampled; };
    struct Port { uint32_t *data; bool is_input; std::vector<uint32_t> nets; };

    std::vector<Net> nets;
    std::vector<std::vector<Reader>> readers;
    std::vector<Counts> counts;
    std::vector<Flop> flops;
    std::vector<Port> ports;
    std::vector<std::vector<uint32_t>> agenda;  // the nets that are due at each time
    uint64_t cycles = 0;
    bool counting = false;

    void reconsider(uint32_t gate, uint32_t now, const uint16_t delay[2]) {
        Net &net = nets[gate];
        uint8_t wanted = net.table >> net.row & 1;
        if (wanted == net.level) {
            net.due = 0;
        } else if (!net.due) {
            net.due = now + delay[wanted];
            if (net.due >= agenda.size()) agenda.resize(net.due + 1);
            agenda[net.due].push_back(gate);
        }
    }

    void set(uint32_t net, uint8_t level, uint32_t now = 0) {
        if (nets[net].level == level) return;
        nets[net].level = level;
        counts[net].toggles += counting;
        for (const Reader &reader : readers[net]) {
            nets[reader.gate].row ^= reader.mask;
            reconsider(reader.gate, now, reader.delay);
        }
    }

    void settle() {
        for (uint32_t now = 1; now < agenda.size(); now++) {
            for (size_t i = 0; i < agenda[now].size(); i++) {
                uint32_t net = agenda[now][i];
                if (nets[net].due != now) continue;
                nets[net].due = 0;
                set(net, !nets[net].level, now);
            }
            agenda[now].clear();
        }
    }

    void clock() {
        for (Flop &flop : flops) flop.sampled = nets[flop.d].level;
        for (Flop &flop : flops) set(flop.q, flop.sampled);
        settle();
        cycles += counting;
        for (size_t i = 0; i < nets.size(); i++) {
            if (counting) {
                counts[i].high += nets[i].level;
                counts[i].settled_toggles += nets[i].level != nets[i].settled;
            }
            nets[i].settled = nets[i].level;
        }
    }

protected:
    // `wires` are the bits of each port, in the order of gates.txt. Flip-flops start at zero, and
    // one cycle of reset follows.
    void load(std::vector<uint32_t *> wires) {
        std::ifstream file("gates.txt");
        auto next = [&] { uint64_t number = 0; file >> number; return number; };
        nets.resize(next());
        readers.resize(nets.size());
        counts.resize(nets.size());
        const uint32_t reset = next();
        const uint16_t at_once[2] = {1, 1};
        for (size_t gates = next(); gates; gates--) {
            const uint32_t gate = next();
            nets[gate].table = next();
            for (size_t inputs = next(), i = 0; i < inputs; i++) {
                auto &of_input = readers[next()];
                of_input.push_back({gate, {uint16_t(next()), uint16_t(next())}, uint8_t(1 << i)});
            }
            reconsider(gate, 0, at_once);
        }
        flops.resize(next());
        for (Flop &flop : flops) flop = {uint32_t(next()), uint32_t(next()), 0};
        for (uint32_t *data : wires) {
            Port port{data, next() != 0, std::vector<uint32_t>(next())};
            for (uint32_t &net : port.nets) net = next();
            ports.push_back(port);
        }
        set(reset, 1);
        settle();
        clock();
        set(reset, 0);
        settle();
    }

    void advance(bool rising_edge, bool count) {
        counting = count;
        if (rising_edge) return clock();
        for (Port &port : ports)
            for (size_t i = 0; port.is_input && i < port.nets.size(); i++)
                set(port.nets[i], port.data[i / 32] >> i % 32 & 1);
        settle();
        for (Port &port : ports)
            for (size_t i = 0; !port.is_input && i < port.nets.size(); i++) {
                port.data[i / 32] &= ~(1u << i % 32);
                port.data[i / 32] |= uint32_t(nets[port.nets[i]].level) << i % 32;
            }
    }

public:
    ~Gates() {
        std::ofstream file("toggles.txt");
        file << cycles << '\n';
        for (Counts &c : counts) file << c.high << ' ' << c.toggles << ' ' << c.settled_toggles << '\n';
    }
};
