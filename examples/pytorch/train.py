#!/usr/bin/env python3
"""A small pipeline on two CPU processes, to profile, measure and rerun. See README.md."""

import argparse
import os
import re
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed import pipelining
from torch.profiler import ProfilerActivity, profile

RANKS, MICROBATCHES, ROWS, WIDTH = 2, 8, 256, 256
LAYERS = [1, 3, 2, 2]  # per stage: uneven, as real stages are
V_PLACEMENT = [0, 1, 1, 0]  # each stage's rank under PyTorch's ZBVZeroBubble


def build_model() -> nn.Sequential:
    """Return the same model in every process, with one child per stage."""
    torch.manual_seed(0)

    def layer() -> nn.Module:
        return nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    return nn.Sequential(*(nn.Sequential(*(layer() for _ in range(n))) for n in LAYERS))


def read_placement(path: Path) -> list[int]:
    """Row r of the file is rank r, so a stage lives where its forwards are."""
    rows = path.read_text().splitlines()
    owner = {int(s): rank for rank, row in enumerate(rows) for s in re.findall(r"(\d+)F", row)}
    return [owner[stage] for stage in sorted(owner)]


class Pipeline:
    """One rank's stages, under the schedule in `csv` or else PyTorch's ZBVZeroBubble."""

    def __init__(self, rank: int, csv: Path | None = None) -> None:
        placement = read_placement(csv) if csv else V_PLACEMENT
        self.mine = [stage for stage, owner in enumerate(placement) if owner == rank]
        self.model = build_model()
        self.inputs, self.targets = torch.randn(2, MICROBATCHES * ROWS, WIDTH)
        cpu = torch.device("cpu")
        stages = [pipelining.PipelineStage(self.model[s], s, len(LAYERS), cpu) for s in self.mine]
        kinds: Any = pipelining.schedules
        kind = kinds._PipelineScheduleRuntime if csv else kinds.ScheduleZBVZeroBubble
        self.schedule = kind(stages, MICROBATCHES, loss_fn=nn.MSELoss())
        if csv:
            self.schedule._load_csv(str(csv), format="compute_only")

    def step(self) -> float:
        """Compute one batch's gradients and return the seconds that it took."""
        self.model.zero_grad(set_to_none=False)
        dist.barrier()
        start = time.perf_counter()
        inputs = [self.inputs] if 0 in self.mine else []
        self.schedule.step(*inputs, target=self.targets, return_outputs=False)
        dist.barrier()
        return time.perf_counter() - start


def record_trace(rank: int) -> None:
    pipeline = Pipeline(rank)
    with profile(activities=[ProfilerActivity.CPU]) as profiler:
        for _ in range(6):
            pipeline.step()
    profiler.export_chrome_trace(f"rank{rank}.json.gz")


def measure_memory(rank: int) -> None:
    """Print flags for what each stage holds after its F (activation) and its I (retained)."""
    pipeline = Pipeline(rank)
    pipeline.step()  # allocates the gradients and the receive buffers, which are not activations
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        pipeline.step()

    def net_bytes(action: str) -> float:
        spans = [e for e in profiler.events() or [] if e.name.startswith(f"PP:{action}")]
        return float(statistics.median(span.cpu_memory_usage for span in spans))

    held = torch.zeros(2, len(LAYERS), dtype=torch.float64)
    for stage in pipeline.mine:
        held[0, stage] = net_bytes(f"{stage}F")
        held[1, stage] = held[0, stage] + net_bytes(f"{stage}I")
    dist.all_reduce(held)
    if rank == 0:
        for flag, row in zip(("--activation", "--retained"), held.tolist(), strict=True):
            print(flag, ",".join(f"{size / 2**20:.2f}MiB" for size in row))


def run_and_verify(rank: int, csv: Path) -> None:
    builtin, solved = Pipeline(rank), Pipeline(rank, csv)
    times = [(builtin.step(), solved.step()) for _ in range(8)][1:]

    reference = build_model()
    nn.MSELoss()(reference(solved.inputs), solved.targets).backward()
    for stage in solved.mine:
        pairs = zip(solved.model[stage].parameters(), reference[stage].parameters(), strict=True)
        for ours, plain in pairs:
            torch.testing.assert_close(ours.grad, plain.grad, rtol=1e-4, atol=1e-7)
    dist.barrier()
    if rank == 0:
        for name, column in (("ZBVZeroBubble", 0), (csv, 1)):
            print(f"{name}: {1000 * statistics.median(t[column] for t in times):.0f} ms per step")
        print("gradients match plain autograd")


def work(rank: int, store: str, arguments: argparse.Namespace) -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=RANKS)
    if arguments.command == "profile":
        record_trace(rank)
    elif arguments.command == "memory":
        measure_memory(rank)
    else:
        run_and_verify(rank, arguments.csv)
    dist.destroy_process_group()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("profile", help="write a trace for each rank")
    commands.add_parser("memory", help="print the --activation and --retained flags")
    run = commands.add_parser("run", help="time a schedule file and check its gradients")
    run.add_argument("csv", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        launcher: Any = torch.multiprocessing
        launcher.start_processes(work, (f"{folder}/store", arguments), RANKS, start_method="fork")


if __name__ == "__main__":
    main()
