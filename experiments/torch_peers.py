#!/usr/bin/env python3
"""PyTorch's schedule builders against pipesolve, on the suite's cases where a builder fits.

For each case it takes the fastest built-in that the workload allows, and prints pipesolve's
objective over that one's. Then the times: PyTorch's for the order alone, and for its constructor,
which adds the sends and receives; and pipesolve's, as a whole process, to match that objective and
write the file with sends and receives.
"""

import argparse
import json
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from torch_builtins import BUILTINS, Builtin, Json, pipesolve, simulate

ROOT = Path(__file__).resolve().parents[1]
STAGE_KEYS = ("forward", "backward_input", "backward_weight", "activation", "retained")


@dataclass(frozen=True)
class Peer:
    builtin: Builtin
    chunks: int
    value: float
    order_seconds: float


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
    return min(peers, key=lambda peer: peer.value, default=None)


def race(program: str, workload: Json, peer: Peer) -> tuple[float, float, float]:
    """Return pipesolve's objective over the peer's, and both sides' seconds to the peer's."""
    objective = workload.get("objective", "span")
    start = time.perf_counter()
    peer.builtin.construct(workload["ranks"], peer.chunks, workload["microbatches"])
    theirs = time.perf_counter() - start

    target = peer.value * (1 + 1e-9)
    export = ("--csv", "/dev/null", "--csv-format", "compute_comms")
    start = time.perf_counter()
    matched = pipesolve(program, "solve", workload, "--no-cache", "--target", target, *export)
    ours = time.perf_counter() - start
    if matched[objective] > target:
        raise RuntimeError(f"pipesolve did not match {peer.builtin.name} on {workload}")
    best = pipesolve(program, "solve", workload, "--no-cache")
    return best[objective] / peer.value, theirs, ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--only", default="", help="the cases whose names start with this")
    arguments = parser.parse_args()
    cases = json.loads((ROOT / "tests" / "suite" / "cases.json").read_text())
    cases = [case for case in cases if case["name"].startswith(arguments.only)]

    print(f"{'case':30}{'best built-in':23}{'objective':>9}{'order ms':>10}", end="")
    print(f"{'torch ms':>10}{'ours ms':>9}{'speed-up':>9}")
    ratios, speedups, order_speedups = [], [], []
    for case in cases:
        peer = best_peer(arguments.program, case["workload"])
        if peer is None:
            continue
        ratio, theirs, ours = race(arguments.program, case["workload"], peer)
        ratios.append(ratio)
        speedups.append(theirs / ours)
        order_speedups.append(peer.order_seconds / ours)
        print(
            f"{case['name']:30}{peer.builtin.name:23}{ratio:9.4f}{1e3 * peer.order_seconds:10.1f}"
            f"{1e3 * theirs:10.1f}{1e3 * ours:9.1f}{theirs / ours:9.2f}",
            flush=True,
        )
    print(f"\nA built-in fits {len(ratios)} of {len(cases)} cases.")
    for title, values in (
        ("objective over PyTorch's", ratios),
        ("speed-up over the constructor", speedups),
        ("speed-up over the order alone", order_speedups),
    ):
        if values:
            mean = statistics.geometric_mean(values)
            print(f"{title}: geometric mean {mean:.3f}, {min(values):.3f} to {max(values):.3f}")


if __name__ == "__main__":
    main()
