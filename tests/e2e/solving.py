"""Workloads and helpers that the tests of solve, sweep and cache share."""

import signal
import subprocess
import time
from pathlib import Path

from harness import PROGRAM, CommandTest

COSTS = {"forward": 1049, "backward_input": 1122, "backward_weight": 903, "comm": 79}
# The first bound proves this one.
EASY = {"ranks": 4, "microbatches": 8, "placement": "v", "memory_limit": 4, **COSTS}
# No short search closes this one's gap.
HARD = {
    "ranks": 7,
    "microbatches": 23,
    "placement": "v",
    "forward": [31, 17, 23, 29, 19, 37, 22, 27, 18, 33, 21, 25, 30, 20],
    "backward_input": [28, 35, 19, 24, 33, 21, 30, 18, 36, 23, 29, 20, 26, 34],
    "backward_weight": 41,
    "comm": 7,
    "memory_limit": 3,
}
BRIEF = ("--effort", 0.004)


def flags(workload, **changes):
    """The workload as arguments; a change to None leaves a key out."""
    words = []
    for key, value in {**workload, **changes}.items():
        if value is not None:
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            words += ["--" + key.replace("_", "-"), text]
    return words


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(condition)
        time.sleep(0.002)


class SolvingTest(CommandTest):
    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)], text=True, cwd=self.folder, env=self.env, **options
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def interrupt(self, process):
        """Press Ctrl-C once the program listens for it, and return what it printed."""

        def listening():
            status = Path(f"/proc/{process.pid}/status").read_text()
            caught = int(status.split("SigCgt:")[1].split()[0], 16)
            return caught >> (signal.SIGINT - 1) & 1

        wait_until(listening)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 0, err)
        return out

    def solve(self, workload, *arguments, **changes):
        return self.run_json("solve", *flags(workload, **changes), *arguments)

    def stored(self, *arguments):
        return self.run_json("cache", "list", *arguments)["results"]
