#!/usr/bin/env python3
"""Where `solve` beats the named multimodal schedules. Prints a Markdown table.

Each workload is tried under two caps: the least memory that any named schedule needs, and enough
for the fastest. The solver is held against the fastest named schedule that fits. DistTrain gives
its modules ranks of their own, which the solver never does, so it has a column to itself.
Exits 1 if the solver is slower than a schedule that it could have chosen.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

SHAPES = [(2, 8), (4, 16), (8, 32)]
LANGUAGE_MODEL = {"forward": 30, "comm": 0.5, "activation": 4, "objective": "makespan"}
FUSED = {"backward": 60}
SPLIT = {"backward_input": 33, "backward_weight": 27}
LIGHT_ENCODER = {"encoder": {"forward": 24, "backward": 42, "activation": 2}}
HEAVY_ENCODER = {"encoder": {"forward": 90, "backward": 170, "activation": 6}}
GENERATOR = {"generator": {"forward": 18, "backward": 33, "activation": 1.5}}
MODELS: dict[str, Json] = {
    "light encoder": {**FUSED, **LIGHT_ENCODER},
    "heavy encoder": {**FUSED, **HEAVY_ENCODER},
    "encoder and generator": {**FUSED, **LIGHT_ENCODER, **GENERATOR},
    "light encoder, split backward": {**SPLIT, **LIGHT_ENCODER},
}


@dataclass(frozen=True)
class Outcome:
    model: str
    workload: Json
    solver: Json
    rival: Json
    disttrain: Json | None

    @property
    def gain(self) -> float:
        return float(self.rival["makespan"] / self.solver["makespan"] - 1)

    def __str__(self) -> str:
        gap = "<0.1%" if self.solver["gap"] < 0.0005 else f"{self.solver['gap']:.1%}"
        cells = [
            self.model,
            f"{self.workload['ranks']} x {self.workload['microbatches']}",
            f"{self.workload['memory_limit']:g}",
            f"`{self.rival['name']}` {self.rival['makespan']:g}",
            f"{self.disttrain['makespan']:g}" if self.disttrain else "-",
            f"{self.solver['makespan']:g}",
            f"{self.gain:.1%}",
            "optimal" if self.solver["status"] == "optimal" else gap,
        ]
        return f"| {' | '.join(cells)} |"


def compare(program: str, workload: Json, *flags: str) -> list[Json]:
    command = [program, "compare", "-", "--json", "--no-cache", *flags]
    text = subprocess.run(
        command, input=json.dumps(workload), stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    rows: list[Json] = json.loads(text)["schedules"]
    return rows


def caps(program: str, workload: Json) -> list[float]:
    rows = compare(program, workload, "--method", "greedy", "--effort", "0.001")
    peaks = [max(row["peak_memory"]) for row in rows if row["allowed"] and row["name"] != "solver"]
    return sorted({min(peaks), peaks[0]})


def contest(program: str, model: str, workload: Json, effort: str) -> Outcome:
    """Rows come fastest first."""
    rows = [row for row in compare(program, workload, "--effort", effort) if row["fits"]]
    solver = next(row for row in rows if row["name"] == "solver")
    rival = next(row for row in rows if row["allowed"] and row is not solver)
    disttrain = next((row for row in rows if row["name"].startswith("disttrain")), None)
    return Outcome(model, workload, solver, rival, disttrain)


def outcomes(program: str, max_ranks: int, effort: str) -> Iterator[Outcome]:
    for model, costs in MODELS.items():
        for ranks, microbatches in (shape for shape in SHAPES if shape[0] <= max_ranks):
            counts: Json = {"ranks": ranks, "microbatches": microbatches}
            workload = {**counts, **LANGUAGE_MODEL, **costs}
            for cap in caps(program, workload):
                yield contest(program, model, {**workload, "memory_limit": cap}, effort)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--effort", default="1")
    parser.add_argument("--max-ranks", type=int, default=8)
    arguments = parser.parse_args()
    print("| Model | Ranks x microbatches | Cap | Best named | DistTrain | Solver | Gain | Gap |")
    print("|---" * 8 + "|")
    gains = []
    for outcome in outcomes(arguments.program, arguments.max_ranks, arguments.effort):
        print(outcome, flush=True)
        gains.append(outcome.gain)
    faster, slower = sum(gain > 1e-9 for gain in gains), sum(gain < -1e-9 for gain in gains)
    print(f"\nOf {len(gains)} cases, the solver is faster in {faster} and slower in {slower}.")
    return 1 if slower else 0


if __name__ == "__main__":
    sys.exit(main())
