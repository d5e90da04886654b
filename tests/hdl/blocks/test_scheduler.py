from enum import Enum

from amaranth import Cat, Const, Module, Signal
from amaranth.sim import Simulator

from hdl.blocks.scheduler import Control, Step, chained
from hdl.streams import delayed_flag

Job = Enum("Job", "WASH DRY FOLD")
LENGTHS = {Job.WASH: 2, Job.DRY: 5, Job.FOLD: 1}


def test_a_step_starts_one_idle_cycle_after_the_last_that_it_waits_for():
    steps = [
        Step("wash", [Job.WASH]),
        Step("dry", [Job.DRY], ()),
        Step("fold", [Job.FOLD], ("wash", "dry")),
    ]
    m, running = Module(), Signal(4)
    control = Control(m, Job, {"laundry": chained(steps)}, [Const(1)])
    for job, length in LENGTHS.items():
        control.finish(delayed_flag(m, control.started(job), length - 1), job)
    m.d.comb += running.eq(Cat(*map(control.running, Job), control.complete))
    seen = []

    async def watch(context):
        for _ in range(9):
            seen.append(context.get(running))
            await context.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(watch)
    simulator.run()
    assert seen == [0, 3, 3, 2, 2, 2, 0, 4, 8]
