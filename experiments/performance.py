#!/usr/bin/env python3
"""Reproduce the figures of docs/performance.md. Run it on a quiet machine.

It needs GNU time. The `peers` part needs a Python with PyTorch (--torch-python) and HiGHS or CBC
on the PATH; a peer that is missing is left out.
"""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from scoreboard import SUITE, score

# isort: split
# Importing the scoreboard puts the referee on the path.
from referee import TOLERANCE, Json, judge

HERE = Path(__file__).resolve().parent
CASES: dict[str, Json] = {case["name"]: case for case in json.loads(SUITE.read_text())}
TECHNIQUES = ["named", "greedy", "blocks", "cycles", "anneal", "exact", "deep-bounds", "ilp"]
# Table 5 of Qi et al., arXiv 2401.10241: 1F1B, ZB-H1, ZB-H2, ZB-1p and ZB-2p.
PUBLISHED_BUBBLE_RATES = {
    "1.5b-m24": (0.2431, 0.1585, 0.1083, 0.1585, 0.0433),
    "1.5b-m32": (0.1985, 0.1242, 0.0837, 0.1242, 0.0039),
    "6.2b-m24": (0.2347, 0.1323, 0.0698, 0.1323, 0.0029),
    "14.6b-m48": (0.2552, 0.1397, 0.0672, 0.1397, 0.0066),
    "28.3b-m96": (0.2646, 0.1421, 0.0641, 0.1421, 0.0038),
    "28.3b-m256": (0.1352, 0.0594, 0.0257, 0.0594, 0.0018),
}


@dataclass(frozen=True)
class Run:
    output: bytes
    seconds: float
    megabytes: float

    @property
    def result(self) -> Json:
        parsed: Json = json.loads(self.output)
        return parsed


def run(program: str, command: str, workload: Json, *flags: str) -> Run:
    """One whole process, with its wall time and peak resident memory.

    GNU time starts it, because a child of this script would report the script's own peak.
    """
    with tempfile.TemporaryDirectory() as folder:
        source, peak = Path(folder, "workload.json"), Path(folder, "peak")
        source.write_text(json.dumps(workload))
        words = ["time", "-f", "%M", "-o", str(peak), program, command, str(source), "--json"]
        started = time.perf_counter()
        done = subprocess.run([*words, *flags], stdout=subprocess.PIPE, check=True)
        return Run(done.stdout, time.perf_counter() - started, int(peak.read_text()) / 1024)


def solve(program: str, workload: Json, *flags: str, repeats: int = 1) -> Run:
    runs = [run(program, "solve", workload, "--no-cache", *flags) for _ in range(repeats)]
    return min(runs, key=lambda each: each.seconds)


def show(summary: Json) -> None:
    print(", ".join(f"{key} {value:.5g}" for key, value in summary.items()), flush=True)


def suite(args: argparse.Namespace) -> None:
    show(score(args.program, list(CASES.values()), []))


def race(args: argparse.Namespace) -> None:
    show(score(args.program, list(CASES.values()), [], race=True))


def random_workload(rng: random.Random) -> Json:
    """Like the suite's: a profile from it, on another shape and under another cap."""
    profile = rng.choice([c["workload"] for c in CASES.values() if c["name"].startswith("v/")])
    ranks = rng.choice([4, 6, 8, 8, 12, 16, 24, 32])
    workload = {
        key: round(profile[key] * rng.uniform(0.9, 1.1), 3)
        for key in ("forward", "backward_input", "backward_weight", "comm")
    }
    return workload | {
        "ranks": ranks,
        "microbatches": rng.randint(2 * ranks, 5 * ranks),
        "placement": rng.choice(["linear", "v", "v", "interleaved"]),
        "memory_limit": round(2 * ranks * 2 ** rng.uniform(-1.4, 1)) / 2,
        "split_backward": rng.random() < 0.9,
        "objective": "span" if rng.random() < 0.85 else "makespan",
    }


def unseen(args: argparse.Namespace) -> None:
    rng, gaps = random.Random(args.seed), []
    for _ in range(40):
        workload = random_workload(rng)
        result = solve(args.program, workload).result
        value = getattr(judge(workload, result), workload["objective"])
        gaps.append(1 - result["lower_bound"] / value)
        print(f"gap {gaps[-1]:6.2%}  {result['seconds']:6.3f} s  {json.dumps(workload)}")
    proved = sum(gap <= TOLERANCE for gap in gaps)
    show({"cases": len(gaps), "proved": proved, "mean_gap": statistics.mean(gaps)})


def threads(args: argparse.Namespace) -> None:
    for name in ("v/6.2b-m32-min", "v/28.3b-m96-min", "scale/8x512", "scale/64x128-four-chunks"):
        one, two = (
            solve(args.program, CASES[name]["workload"], "--threads", count, repeats=2)
            for count in "12"
        )
        same = one.result["schedule"] == two.result["schedule"]
        print(
            f"{name:26} {one.seconds:5.2f} s / {two.seconds:5.2f} s ="
            f" {one.seconds / two.seconds:.2f}, {'the same' if same else 'ANOTHER'} schedule"
        )


def scaling(args: argparse.Namespace) -> None:
    shapes = [(8, "v", 4), (32, "linear", 20), (32, "v", 12), (128, "v", 48), (128, "v", 128)]
    for ranks, placement, cap in [*shapes, (128, "interleaved", 160)]:
        workload = CASES["v/28.3b-m96-min"]["workload"] | {
            "ranks": ranks,
            "placement": placement,
            "memory_limit": cap,
        }
        small, large = (
            solve(args.program, workload | {"microbatches": m}, "--method", "greedy", repeats=3)
            for m in (102, 1024)
        )
        print(
            f"{ranks:3} ranks, {placement:11} cap {cap:3}:"
            f" {large.seconds:.3f} s is {large.seconds / small.seconds:4.1f} times,"
            f" {large.megabytes:3.0f} MB is {large.megabytes / small.megabytes:4.1f} times"
        )


def paper(args: argparse.Namespace) -> None:
    print(f"{'ours (published)':16}", *(f"{h:15}" for h in "1F1B ZB-H1 ZB-H2 1p 2p".split()))
    for name, published in PUBLISHED_BUBBLE_RATES.items():
        tight, loose = (CASES[f"paper/{name}-{cap}"]["workload"] for cap in ("1p", "2p"))
        runs = [
            run(args.program, "simulate", tight, "--schedule", schedule)
            for schedule in ("1f1b", "zb-h1", "zb-h2")
        ] + [solve(args.program, workload) for workload in (tight, loose)]
        pairs = zip(runs, published, strict=True)
        print(f"{name:16}", *(f"{r.result['bubble_rate']:.4f} ({rate:.4f})" for r, rate in pairs))


def techniques(args: argparse.Namespace) -> None:
    for without in [None, *TECHNIQUES]:
        flags = ["--effort", "0.25", *(["--without", without] if without else [])]
        with contextlib.redirect_stdout(io.StringIO()):
            summary = score(args.program, list(CASES.values()), flags)
        print(f"{'without ' + without if without else 'everything':20}", end="")
        show(summary)


def sweep(args: argparse.Namespace) -> None:
    subprocess.run([sys.executable, HERE / "sweep.py", args.program], check=True)


def peers(args: argparse.Namespace) -> None:
    for python, script, *flags in (
        (args.torch_python, "torch_peers.py"),
        (sys.executable, "lp_peers.py", "--method", "ilp"),
    ):
        if subprocess.run([python, HERE / script, args.program, *flags]).returncode:
            print(f"{script} could not run here, and is left out")


PARTS: dict[str, Callable[[argparse.Namespace], None]] = {
    part.__name__: part
    for part in (suite, race, unseen, threads, scaling, sweep, paper, techniques, peers)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--seed", type=int, default=1, help="of the unseen workloads")
    parser.add_argument("--torch-python", default=sys.executable)
    args = parser.parse_args()
    for name in args.part or PARTS:
        print(f"\n== {name}", flush=True)
        PARTS[name](args)


if __name__ == "__main__":
    main()
