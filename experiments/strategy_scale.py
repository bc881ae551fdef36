#!/usr/bin/env python3
"""`pipesolve strategy` on graphs of 500 nodes, beside HiGHS and CBC on the exported program.

Each budget lies halfway between the smallest feasible one and what the fastest choice needs.
Exits 1 if a peer's result contradicts pipesolve's.
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
from lp_peers import make_parser, print_heading, race, run_pipesolve, timed  # noqa: E402

Json = dict[str, Any]
HIDDEN = 4096


def block(index: int, source: str, width: int) -> list[Json]:
    layers: list[tuple[str, str, list[str], Json]] = [
        ("norm1", "norm", ["in"], {}),
        ("qkv", "matmul", ["norm1"], {"weight": [HIDDEN, 3 * HIDDEN]}),
        ("attention", "attention", ["qkv"], {"heads": 32}),
        ("proj", "matmul", ["attention"], {"weight": [HIDDEN, HIDDEN]}),
        ("add1", "elementwise", ["proj", "in"], {}),
        ("norm2", "norm", ["add1"], {}),
        ("up", "matmul", ["norm2"], {"weight": [HIDDEN, width]}),
        ("gelu", "elementwise", ["up"], {}),
        ("down", "matmul", ["gelu"], {"weight": [width, HIDDEN]}),
        ("add2", "elementwise", ["down", "add1"], {}),
    ]
    return [
        {"id": f"{name}.{index}", "op": op, **settings}
        | {"inputs": [source if i == "in" else f"{i}.{index}" for i in inputs]}
        for name, op, inputs, settings in layers
    ]


def transformer(widths: list[int]) -> Json:
    """Ten nodes per block, none folded, after one input."""
    nodes: list[Json] = [{"id": "x", "op": "input", "shape": [4, 1024, HIDDEN]}]
    for index, width in enumerate(widths):
        nodes += block(index, nodes[-1]["id"], width)
    mesh = {"devices": 4, "tflops": 312, "link_gb_s": 300, "memory_gb_s": 2039}
    return {"mesh": mesh, "nodes": nodes}


def random_graph(count: int, generator: random.Random) -> Json:
    """A chain with skip edges, four strategies per node, and costs with no structure."""
    nodes = [
        {
            "id": f"n{index}",
            "strategies": [
                {"name": f"s{k}", "compute_us": generator.uniform(10, 100)}
                | {key: generator.randrange(10**9) for key in ("const_bytes", "peak_bytes")}
                for k in range(4)
            ],
        }
        for index in range(count)
    ]
    pairs = [(i - 1, i) for i in range(1, count)] + [(i - 5, i) for i in range(5, count, 5)]
    edges = [
        {"from": f"n{a}", "to": f"n{b}"}
        | {"cost_us": [[generator.uniform(0, 30) for _ in range(4)] for _ in range(4)]}
        for a, b in pairs
    ]
    return {"nodes": nodes, "edges": edges}


def find_budget(command: list[str], folder: Path, share: float) -> int:
    output, _ = timed([*command, "--memory-budget", "1,0", "--json", "--no-cache"], folder)
    refused, fastest = json.loads(output)["points"]
    smallest = refused["smallest_feasible_budget"]
    return int(smallest + share * (fastest["needed_budget"] - smallest))


def main() -> int:
    parser = make_parser(__doc__, 60)
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--share", type=float, default=0.5, help="in place of halfway")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    generator, blocks = random.Random(args.seed), args.nodes // 10
    graphs = {
        "random": random_graph(args.nodes, generator),
        "transformer, uneven": transformer(
            [256 * generator.randint(32, 96) for _ in range(blocks)]
        ),
        "transformer, equal blocks": transformer([4 * HIDDEN] * blocks),
    }
    print_heading()
    agreed = []
    for name, graph in graphs.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "graph.json").write_text(json.dumps(graph))
            command = [args.program, "strategy", "graph.json", "--time-limit", str(args.time_limit)]
            command += ["--memory-budget", str(find_budget(command, folder, args.share))]
            ours = run_pipesolve(command, folder, "objective_us")
            agreed.append(race(name, ours, folder, args.time_limit))
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
