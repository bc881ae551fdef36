"""The suite's workloads, judged by a referee that shares no code with the solver."""

import json
import unittest

from harness import ROOT, CommandTest
from referee import TOLERANCE, judge

CASES = json.loads((ROOT / "tests" / "suite" / "cases.json").read_text())


class SuiteTest(CommandTest):
    def solve(self, case, *flags):
        workload = case["workload"]
        result = self.run_json("solve", self.write("case.json", workload), "--no-cache", *flags)
        value = getattr(judge(workload, result), workload.get("objective", "span"))
        self.assertLessEqual(result["lower_bound"], case["best_known"] * (1 + TOLERANCE))
        return result, value

    def test_a_brief_search_matches_every_peer(self):
        for case in CASES:
            size = case["workload"]["ranks"] * case["workload"]["microbatches"]
            if case["peer"] and size <= 32 * 96:
                with self.subTest(case["name"]):
                    target = case["peer"]["value"] * (1 + TOLERANCE)
                    _, value = self.solve(case, "--target", target)
                    self.assertLessEqual(value, target)

    def test_the_exact_cases_are_proved(self):
        for case in CASES:
            if case["name"].startswith("exact/"):
                with self.subTest(case["name"]):
                    result, value = self.solve(case)
                    self.assertEqual(result["status"], "optimal")
                    self.assertAlmostEqual(value / case["best_known"], 1)


if __name__ == "__main__":
    unittest.main()
