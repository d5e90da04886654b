"""Alice or Bob, from random bytes and the peer's message to the message and the key."""

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from hdl.blocks.logic import flow
from hdl.blocks.scheduler import Control
from hdl.blocks.wiping import Wipe
from hdl.keccak.sponge import SEED_BITS
from hdl.newhope.agreement import Agreement
from hdl.newhope.hashing import Hashing
from hdl.newhope.mailboxes import Inbox, Outbox
from hdl.newhope.overlapped import Overlapped
from hdl.newhope.parameters import MESSAGE_WORD, SENT_WORDS, WORD_BITS
from hdl.newhope.plans import Job, plan, step_names, wiping
from hdl.newhope.serial import Serial
from hdl.streams import delayed_flag


class Party(wiring.Component):
    """One side of the NewHope key exchange (USENIX 2016), compatible with its authors' code.

    Alice takes `random` and sends her 1,824 bytes; then she takes Bob's 2,048 and gives the key.
    Bob takes `random` and Alice's message, sends his own, and gives the key. Either then
    overwrites its secrets, as it does after a reset, and starts again. Bytes travel lowest first.

    Ports
    -----
    random : in
        Four words: the 32 secret bytes of one exchange. They must never be used twice.
    inbound : in
    outbound : out
        A message, eight bytes a word, with bit 64 set on its last word. Coefficients of q or more
        are reduced.
    key : out
        The 32 bytes of the key, in one word. Bob's may come before his message has all left.
    refused : out
        One word in place of an answer, if `inbound` was too short (0) or too long (1). Alice then
        waits for another message. Bob starts again, with new random bytes.
    steps : out, no back-pressure
        A bit for each step that is running, whenever that changes. It may be left open.
    """

    random: stream.Interface
    inbound: stream.Interface
    outbound: stream.Interface
    key: stream.Interface
    refused: stream.Interface
    steps: stream.Interface

    def __init__(self, role: str, arithmetic: Overlapped | Serial, fold: int = 1) -> None:
        self._role, self._arithmetic, self._fold = role, arithmetic, fold
        self._schedule = "kuo" if isinstance(arithmetic, Serial) else "overlapped"
        self._plan = plan(role, self._schedule)
        self.__doc__ = f"The bits of `steps`, lowest first: {', '.join(step_names(self._plan))}."
        super().__init__(
            {
                "random": In(stream.Signature(WORD_BITS)),
                "inbound": In(stream.Signature(MESSAGE_WORD)),
                "outbound": Out(stream.Signature(MESSAGE_WORD)),
                "key": Out(stream.Signature(SEED_BITS)),
                "refused": Out(stream.Signature(1)),
                "steps": Out(flow(len(step_names(self._plan)))),
            }
        )

    def elaborate(self, platform: object) -> Module:
        # Each operation starts from a reset. Only the memories and `operation` outlast it.
        m, inner = Module(), Module()
        operations = {"wipe": wiping(self._schedule), **self._plan}
        operation = Signal(range(len(operations)))
        restart = Signal()
        chosen = [self._arithmetic.awake & (operation == i) for i in range(len(operations))]
        control = Control(inner, Job, operations, chosen)
        self._build(inner, control)
        m.submodules.inner = ResetInserter(restart)(inner)

        dismissed = delayed_flag(m, self.refused.valid & self.refused.ready, 1)
        m.d.sync += restart.eq(~restart & (control.complete | dismissed))
        # Alice needs her secret until a message of the right length has come.
        with m.If(dismissed & (self._role == "bob")):
            m.d.sync += operation.eq(0)
        with m.Elif(control.complete & ~restart):
            m.d.sync += operation.eq(Mux(operation == len(operations) - 1, 0, operation + 1))

        running = Cat(control.in_step(name) for name in step_names(self._plan))
        m.d.sync += [
            self.steps.payload.eq(running),
            self.steps.valid.eq(running != self.steps.payload),
        ]
        return m

    def _build(self, m: Module, control: Control) -> None:
        arithmetic, is_alice = self._arithmetic, self._role == "alice"
        peer = "bob" if is_alice else "alice"
        wipe = Wipe(m, control.running(Job.WIPE), arithmetic.words)
        control.finish(wipe.finished, Job.WIPE)
        inbox = Inbox(m, control, wipe, self.inbound, self.refused, SENT_WORDS[peer])
        outbox = Outbox(m, control, wipe, self.outbound, SENT_WORDS[self._role])
        hashing = Hashing(m, control, wipe, self._fold, arithmetic.copies)
        hashing.take_random(self.random)
        hashing.parse(inbox)
        hashing.deliver_key(self.key)
        groups = arithmetic.build(m, control, wipe, hashing.noise, inbox, outbox)
        agreement = Agreement(m, control, hashing, groups, arithmetic.span)
        if is_alice:
            hashing.make_seed(outbox)
            agreement.as_alice(inbox)
        else:
            hashing.fetch_seed(inbox)
            agreement.as_bob(outbox)
