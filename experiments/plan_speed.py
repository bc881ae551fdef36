"""Times `plan` on 80 layers and 8 ranks, against a default `solve` that ends without a proof.

Usage: plan_speed.py PROGRAM
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
UNPROVED = (
    "-p 8 -m 32 --placement v --memory-limit 4 -c 7 -w 41 "
    "-f 31,17,23,29,19,37,22,27,18,33,21,25,30,20,26,24 "
    "-b 28,35,19,24,33,21,30,18,36,23,29,20,26,34,22,27"
)
COMMON = "--gpu h100 -p 8 -m 32 --sequence-length 8192"
CASES = {
    "ample memory": "--tensor-parallel 8",
    "tight memory": "--tensor-parallel 4",
    "recomputation": "--tensor-parallel 2 --data-parallel 8 --zero1",
}


def timed(*command: str) -> tuple[float, Any]:
    started = time.perf_counter()
    done = subprocess.run([*command, "--no-cache", "--json"], capture_output=True, check=True)
    return time.perf_counter() - started, json.loads(done.stdout)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    program = sys.argv[1]
    reference, result = timed(program, "solve", *UNPROVED.split())
    if result["status"] != "feasible":
        sys.exit("the reference case was proved, so it no longer uses the whole budget")
    print(f"solve of an unproved case: {reference:.2f} s")
    print(f"{'case':15}{'seconds':>9}{'solves':>8}{'speed-up':>10}{'gap':>8}{'splits':>8}")
    config = str(ROOT / "examples" / "decoder_80_layers.json")
    for name, flags in CASES.items():
        seconds, plan = timed(program, "plan", config, *COMMON.split(), *flags.split())
        print(
            f"{name:15}{seconds:9.2f}{seconds / reference:8.2f}{plan['speedup']:10.3f}"
            f"{plan['result']['gap']:8.2%}{plan['search']['considered']:8}"
        )


if __name__ == "__main__":
    main()
