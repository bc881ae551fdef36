"""solve on multimodal workloads, held against the named schedules."""

import random
import subprocess
import sys
import unittest

from harness import PROGRAM, ROOT, CommandTest


def random_workload(draw):
    def module():
        return {key: draw.randint(0, 30) / 10 for key in ("forward", "backward", "activation")}

    ranks = draw.randint(2, 4)
    workload = {
        "ranks": ranks,
        "microbatches": ranks * draw.randint(1, 4),
        "forward": draw.randint(1, 20) / 10,
        "comm": draw.choice([0, 0.1]),
        "objective": draw.choice(["span", "makespan"]),
        "encoder": {**module(), "window": draw.randint(1, 3)},
    }
    workload |= draw.choice([{"backward": 2}, {"backward_input": 1.1, "backward_weight": 0.9}])
    return workload | draw.choice([{}, {"generator": module()}])


class MultimodalSolveTest(CommandTest):
    def test_never_slower_than_a_named_schedule_under_its_own_peaks(self):
        draw = random.Random(6)
        for _ in range(8):
            workload = random_workload(draw)
            objective = workload["objective"]
            names = ["sandwich", "sandwich-vpp", "bigmac", "bigmac-vpp"]
            for name in ["bigmac-unified"] if "generator" in workload else names:
                with self.subTest(workload=workload, schedule=name):
                    named = self.run_json("simulate", self.write("w.json", workload), "-s", name)
                    capped = self.write("w.json", workload | {"memory_limit": named["peak_memory"]})
                    solved = self.run_json("solve", capped, "--effort", 0.002, "--no-cache")
                    self.assertLessEqual(solved[objective], named[objective] * (1 + 1e-9))
                    self.assertLessEqual(solved["lower_bound"], solved[objective] * (1 + 1e-9))
                    replayed = self.run_json("simulate", "-s", self.write("solved.json", solved))
                    self.assertTrue(replayed["fits"])
                    self.assertAlmostEqual(replayed[objective], solved[objective])

    def test_the_experiment_finds_gains_and_no_loss(self):
        script = ROOT / "experiments" / "multimodal.py"
        command = [sys.executable, script, PROGRAM, "--max-ranks", "2", "--effort", "0.005"]
        done = subprocess.run(command, capture_output=True, text=True, env=self.env, check=True)
        self.assertRegex(done.stdout, r"faster in [1-9]\d* and slower in 0")


if __name__ == "__main__":
    unittest.main()
