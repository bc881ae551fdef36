#!/usr/bin/env python3
"""Does the predicted step time hold in PyTorch, and does pipesolve's schedule win there?

The model is eight uneven blocks that sleep instead of computing, so four ranks need no four cores.
PyTorch's best built-in that fits the cap and pipesolve's schedule take turns in one process group
(gloo, loopback). Exits with 1 unless every step time is within 10% of its prediction and ours wins.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed import pipelining
from torch_builtins import BUILTINS, Builtin, Json, pipesolve, simulate

RANKS, MICROBATCHES, WIDTH = 4, 8, 8
TOLERANCE = 0.10
# Per block, in ms: a light embedding, layers of two kinds, and a heavy head. PyTorch runs the first
# block's whole backward as W.
COSTS = {
    "forward": [12, 30, 42, 30, 42, 30, 30, 54],
    "backward_input": [0, 36, 54, 36, 54, 36, 36, 60],
    "backward_weight": [24, 24, 30, 24, 30, 24, 24, 48],
}
BLOCKS = len(COSTS["forward"])


@dataclass(frozen=True)
class Entrant:
    name: str
    placement: list[int]
    predicted: float
    peak: float
    builtin: Builtin | None = None
    csv: Path | None = None


def workload(stages: int, cap: float) -> Json:
    """The model cut evenly into stages. Each block holds one unit per microbatch."""
    size = BLOCKS // stages
    return {
        "ranks": RANKS,
        "microbatches": MICROBATCHES,
        "activation": [size] * stages,
        "memory_limit": cap,
        "objective": "makespan",
        **{key: [sum(v[s : s + size]) for s in range(0, BLOCKS, size)] for key, v in COSTS.items()},
    }


def entrant(name: str, result: Json, **source: Any) -> Entrant:
    peak = max(result["peak_memory"])
    return Entrant(name, result["placement"], result["makespan"], peak, **source)


def choose_entrants(program: str, cap: float, folder: Path) -> list[Entrant]:
    fitting = []
    for builtin in BUILTINS:
        chunks = 1 if builtin.placement == "linear" else BLOCKS // RANKS
        table, _ = builtin.table(RANKS, chunks, MICROBATCHES)
        result = simulate(program, workload(RANKS * chunks, cap), table)
        candidate = entrant(builtin.name, result, builtin=builtin)
        print(f"{builtin.name:24}predicted {candidate.predicted:5.0f} ms, peak {candidate.peak:g}")
        if result["fits"]:
            fitting.append(candidate)
    if not fitting:
        sys.exit(f"no built-in fits a cap of {cap:g}")

    entrants = [min(fitting, key=lambda candidate: candidate.predicted)]
    for form in ("compute_only", "compute_comms"):
        csv = folder / f"{form}.csv"
        flags = ("--no-cache", "--csv", csv, "--csv-format", form)
        result = pipesolve(program, "solve", workload(BLOCKS, cap), *flags)
        entrants.append(entrant(f"pipesolve, {form}", result, csv=csv))
    return entrants


def sleeping_block(index: int) -> nn.Module:
    """Hooks sleep where the forward, the input gradient and the weight gradient would work."""
    forward, to_input, to_weight = (times[index] / 1000 for times in COSTS.values())

    def before_forward(_: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        copy: Any = inputs[0].clone()  # PyTorch reuses the input, and hooks would pile up on it
        time.sleep(forward)
        if copy.requires_grad:
            copy.register_hook(lambda _: time.sleep(to_input))
        return torch.as_tensor(copy)

    block: Any = nn.Linear(WIDTH, WIDTH, bias=False)
    block.register_forward_pre_hook(before_forward)
    block.weight.register_hook(lambda _: time.sleep(to_weight))
    return nn.Sequential(block, nn.Tanh())


def build_schedule(who: Entrant, rank: int) -> Any:
    count = len(who.placement)
    size = BLOCKS // count
    stages = []
    for stage in (stage for stage, owner in enumerate(who.placement) if owner == rank):
        module = nn.Sequential(*(sleeping_block(stage * size + i) for i in range(size)))
        stages.append(pipelining.PipelineStage(module, stage, count, torch.device("cpu")))
    if who.builtin:
        local = stages[0] if who.builtin.placement == "linear" else stages
        return who.builtin.schedule_class(local, MICROBATCHES, loss_fn=nn.MSELoss())
    kinds: Any = pipelining.schedules
    schedule = kinds._PipelineScheduleRuntime(stages, MICROBATCHES, loss_fn=nn.MSELoss())
    schedule._load_csv(str(who.csv), format=who.csv and who.csv.stem)
    return schedule


def time_step(schedule: Any, has_input: bool) -> float:
    """Return the ms from a barrier until the slowest rank is through."""
    inputs, targets = torch.ones(2, MICROBATCHES, WIDTH)
    dist.barrier()
    start = time.perf_counter()
    schedule.step(*([inputs] if has_input else []), target=targets, return_outputs=False)
    elapsed = torch.tensor(time.perf_counter() - start)
    dist.all_reduce(elapsed, op=dist.ReduceOp.MAX)
    return 1000 * float(elapsed)


def report(entrants: list[Entrant], rounds: list[list[float]]) -> bool:
    print(f"\n{'schedule':26}{'peak':>5}{'predicted':>11}{'measured':>10}{'error':>8}{'ratio':>7}")
    measured: list[float] = [statistics.median(column) for column in zip(*rounds, strict=True)]
    errors = [step / who.predicted - 1 for who, step in zip(entrants, measured, strict=True)]
    for who, step, error in zip(entrants, measured, errors, strict=True):
        print(f"{who.name:26}{who.peak:5g}{who.predicted:11.0f}{step:10.0f}", end="")
        print(f"{error:+8.1%}{step / measured[0]:7.3f}", flush=True)
    return max(abs(error) for error in errors) <= TOLERANCE and max(measured[1:]) < measured[0]


def work(rank: int, folder: Path, entrants: list[Entrant], steps: int) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    store = f"file://{folder}/store"
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=RANKS)
    runs = [(build_schedule(who, rank), who.placement[0] == rank) for who in entrants]
    rounds = [[time_step(*run) for run in runs] for _ in range(1 + steps)]
    if rank == 0 and report(entrants, rounds[1:]):
        (folder / "passed").touch()
    dist.destroy_process_group()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--cap", type=float, default=BLOCKS, help="default: what 1F1B needs")
    parser.add_argument("--steps", type=int, default=5, help="timed steps, after one to warm up")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        entrants = choose_entrants(arguments.program, arguments.cap, folder)
        sys.stdout.flush()
        launcher: Any = torch.multiprocessing
        shared = (folder, entrants, arguments.steps)
        launcher.start_processes(work, shared, RANKS, start_method="fork")
        return 0 if (folder / "passed").exists() else 1


if __name__ == "__main__":
    sys.exit(main())
