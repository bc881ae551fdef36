#!/usr/bin/env python3
"""Time and memory of `calibrate` on a large trace, beside Python's json.load of the same file."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MICROBATCHES, OPERATORS_PER_ACTION = 8, 1000
EVENT = """  {{
    "ph": "X", "cat": "{}", "name": "{}", "pid": 11450, "tid": 11450,
    "ts": {:.3f}, "dur": {:.3f},
    "args": {{"External id": 1, "Record function id": 0, "Sequence number": 45, "Ev Idx": 1}}
  }},
"""


def write_trace(path: Path, size: int) -> None:
    clock = 7e12
    cells = [f"0{kind}{microbatch}" for kind in "FB" for microbatch in range(MICROBATCHES)]
    with path.open("w") as file:
        file.write('{"traceEvents": [\n')
        while file.tell() < size:
            for cell in cells:
                duration = 10 * OPERATORS_PER_ACTION
                file.write(EVENT.format("user_annotation", f"PP:{cell}", clock, duration))
                for _ in range(OPERATORS_PER_ACTION):
                    file.write(EVENT.format("cpu_op", "aten::addmm", clock, 9.125))
                    clock += 10
        file.write("  {}\n]}\n")


def measure(*command: str) -> tuple[float, float]:
    """Return the CPU seconds and the peak MB."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the pipesolve executable")
    parser.add_argument("--megabytes", type=int, default=300)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        write_trace(path, arguments.megabytes * 10**6)
        ours = measure(arguments.program, "calibrate", str(path))
        theirs = measure(sys.executable, "-c", f"import json; json.load(open({str(path)!r}))")
    for name, (seconds, peak) in (("calibrate", ours), ("json.load", theirs)):
        print(f"{name}: {seconds:.2f} s of CPU, {peak:.0f} MB")
    print(f"ratios: time {ours[0] / theirs[0]:.2f}, memory {ours[1] / theirs[1]:.3f}")


if __name__ == "__main__":
    main()
