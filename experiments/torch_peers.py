#!/usr/bin/env python3
"""PyTorch's schedule builders against pipesolve, on the suite's cases where a builder fits.

For each case it takes the fastest built-in that the workload allows, and prints pipesolve's
objective over that one's. Then two races to the built-in's objective, in ms:
  order, search   PyTorch's order alone, and pipesolve's search by its own clock;
  built, process  PyTorch's constructor, which adds the sends and receives, and a whole pipesolve
                  process that writes the file with them.
"""

import argparse
import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from torch_builtins import BUILTINS, Builtin, Json, pipesolve, simulate

ROOT = Path(__file__).resolve().parents[1]
STAGE_KEYS = ("forward", "backward_input", "backward_weight", "activation", "retained")


@dataclass(frozen=True)
class Peer:
    builtin: Builtin
    chunks: int
    value: float
    order_seconds: float


class Outcome(NamedTuple):
    objective: float
    order: float
    search: float
    built: float
    process: float


def allowed_chunks(builtin: Builtin, workload: Json) -> int | None:
    """Return the built-in's stages per rank on this workload, or None if it is ruled out."""
    ranks, placement = workload["ranks"], workload.get("placement", "auto")
    lists = [workload[key] for key in STAGE_KEYS if isinstance(workload.get(key), list)]
    lists += [placement] if isinstance(placement, list) else []
    linear = builtin.placement == "linear"
    chunks: int = len(lists[0]) // ranks if lists else workload.get("chunks", 1 if linear else 2)
    placed = placement in ("auto", builtin.placement, builtin.stage_ranks(ranks, chunks))
    may_split = workload.get("split_backward", True)
    usable = placed and linear == (chunks == 1) and (may_split or not builtin.splits_backward)
    return chunks if usable else None


def best_peer(program: str, workload: Json) -> Peer | None:
    peers = []
    for builtin in BUILTINS:
        chunks = allowed_chunks(builtin, workload)
        if chunks is None:
            continue
        try:
            table, seconds = builtin.table(workload["ranks"], chunks, workload["microbatches"])
        except ValueError:
            continue
        result = simulate(program, workload, table)
        if result["fits"]:
            peers.append(Peer(builtin, chunks, result[workload.get("objective", "span")], seconds))
    return min(peers, key=lambda peer: peer.value) if peers else None


def race(program: str, workload: Json, peer: Peer) -> Outcome:
    objective = workload.get("objective", "span")
    start = time.perf_counter()
    peer.builtin.construct(workload["ranks"], peer.chunks, workload["microbatches"])
    built = time.perf_counter() - start

    target = peer.value * (1 + 1e-9)
    export = ("--csv", "/dev/null", "--csv-format", "compute_comms")
    start = time.perf_counter()
    matched = pipesolve(program, "solve", workload, "--no-cache", "--target", target, *export)
    process = time.perf_counter() - start
    if matched[objective] > target:
        raise RuntimeError(f"pipesolve did not match {peer.builtin.name} on {workload}")
    ratio = pipesolve(program, "solve", workload, "--no-cache")[objective] / peer.value
    return Outcome(ratio, peer.order_seconds, matched["seconds"], built, process)


def summarise(outcomes: list[Outcome]) -> None:
    for title, values in (
        ("objective over PyTorch's", [o.objective for o in outcomes]),
        ("speed-up, order over search", [o.order / o.search for o in outcomes]),
        ("speed-up, built over process", [o.built / o.process for o in outcomes]),
    ):
        mean = statistics.geometric_mean(values)
        print(f"{title}: geometric mean {mean:.3f}, {min(values):.3f} to {max(values):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--only", default="", help="the cases whose names start with this")
    arguments = parser.parse_args()
    cases = json.loads((ROOT / "tests" / "suite" / "cases.json").read_text())
    cases = [case for case in cases if case["name"].startswith(arguments.only)]

    print(f"{'case':35}{'best built-in':22}" + "".join(f"{name:>10}" for name in Outcome._fields))
    outcomes = []
    for case in cases:
        peer = best_peer(arguments.program, case["workload"])
        if peer is None:
            continue
        outcome = race(arguments.program, case["workload"], peer)
        outcomes.append(outcome)
        times = "".join(f"{1000 * seconds:10.2f}" for seconds in outcome[1:])
        print(
            f"{case['name']:35}{peer.builtin.name:22}{outcome.objective:10.4f}{times}", flush=True
        )
    print(f"\nA built-in fits {len(outcomes)} of {len(cases)} cases.")
    if outcomes:
        summarise(outcomes)


if __name__ == "__main__":
    main()
