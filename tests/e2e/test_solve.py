import json
import unittest
from xml.etree import ElementTree

from referee import judge
from solving import BRIEF, COSTS, EASY, HARD, SolvingTest, flags

MODULES = {"encoder": {"forward": 300, "backward": 500, "activation": 0.25}}


class SolveTest(SolvingTest):
    def test_the_published_example_is_proved_and_then_cached(self):
        workload = {**EASY, "microbatches": 10, "memory_limit": 3}
        first, second = self.solve(workload), self.solve(workload)
        self.assertEqual(judge(workload, first).span, 35332)
        self.assertEqual((first["status"], first["cached"]), ("optimal", False))
        self.assertEqual((second["status"], second["cached"]), ("optimal", True))
        self.assertEqual(second["schedule"], first["schedule"])

    def test_the_report_fits_one_screen(self):
        for ranks in (1, 4, 48):
            arguments = flags(COSTS, ranks=ranks, microbatches=24)
            text = self.run_program("solve", *arguments, "--method", "greedy").stdout
            self.assertLessEqual(len(text.splitlines()), 24)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            for label in ("Step time", "Bubble rate", "1F1B", "Peak memory", "Bottleneck", "idle"):
                self.assertIn(label, text)

    def test_the_report_has_units_and_names_the_busiest_rank(self):
        arguments = "-p 3 -m 1 -f 1ms,5ms,1ms --backward 2ms --activation 1.5GiB".split()
        text = self.run_program("solve", *arguments).stdout
        self.assertIn("span 13 ms", text)
        self.assertIn("1.5 GiB on every rank", text)
        self.assertIn("rank 1, with the most work (7 ms)", text)
        self.assertIn("1.000x over 1F1B", text)

    def test_too_small_a_cap_gives_the_smallest_that_works(self):
        arguments = flags(COSTS, ranks=2, microbatches=4, activation=[3, 2], memory_limit=2.5)
        result = self.run_json("solve", *arguments, "--csv", "none.csv", status=3)
        self.assertEqual((result["status"], result["minimum_memory"]), ("infeasible", [3, 2]))
        self.assertNotIn("schedule", result)
        self.assertFalse((self.folder / "none.csv").exists())
        self.assertIn("3, 2 by rank", self.run_program("solve", *arguments, status=3).stdout)

    def test_the_smallest_cap_works_as_it_is_printed(self):
        for activation, cap in (("1.23412GiB", "1GiB"), ("1.00000012", "1")):
            arguments = ["solve", *flags(EASY, activation=activation, memory_limit=None), *BRIEF]
            message = self.run_program(*arguments, "--memory-limit", cap, status=3).stderr
            self.run_program(*arguments, "--memory-limit", message.split(" is ")[-1].strip())

    def test_ctrl_c_returns_and_stores_the_best_so_far(self):
        process = self.start("solve", *flags(HARD), "--time-limit", 600, "--json")
        result = json.loads(self.interrupt(process))
        judge(HARD, result)
        self.assertTrue(result["interrupted"])
        self.assertEqual([row["span"] for row in self.stored()], [result["span"]])
        self.assertFalse(self.solve(HARD, "--time-limit", 0.05)["cached"])

    def test_every_file_is_written(self):
        files = "--csv s.csv --svg s.svg --trace s.json --write-lp s.lp".split()
        text = self.run_program("solve", *flags(EASY, microbatches=4), *BRIEF, *files).stdout
        self.assertIn("s.csv", text)
        self.assertTrue(self.run_json("check", "s.csv")["valid"])
        self.assertTrue(ElementTree.parse(self.folder / "s.svg").getroot().tag.endswith("svg"))
        self.assertTrue(json.loads((self.folder / "s.json").read_text())["traceEvents"])
        self.assertIn("minimize", (self.folder / "s.lp").read_text().lower())

    def test_a_bad_path_costs_neither_the_result_nor_the_other_files(self):
        files = ("--csv", "no/such/s.csv", "--svg", "s.svg")
        result = self.run_json("solve", *flags(EASY), *files, status=1)
        judge(EASY, result)
        self.assertTrue((self.folder / "s.svg").exists())
        self.assertEqual(len(self.stored()), 1)

    def test_a_file_on_stdout_has_it_to_itself(self):
        done = self.run_program("solve", *flags(EASY), "--csv", "-")
        self.assertEqual(len(done.stdout.splitlines()), EASY["ranks"])
        self.assertIn("Step time", done.stderr)
        self.run_program("solve", *flags(EASY), "--csv", "-", "--json", status=2)

    def test_a_start_is_never_made_slower(self):
        good = self.solve(HARD, "--effort", 0.02, "--no-cache", "--csv", "good.csv")
        self.solve(HARD, "--method", "greedy")
        result = self.solve(HARD, "--method", "greedy", "--start", "good.csv")
        judge(HARD, result)
        self.assertLessEqual(result["span"], good["span"])

    def test_a_start_that_cannot_be_used_is_explained(self):
        self.write("start.csv", "0F1,0F0,0B1,0B0\n1F1,1B1,1F0,1B0\n")
        workload = {**COSTS, "ranks": 2, "microbatches": 2, "placement": "linear"}
        judge(workload, self.solve(workload, "--start", "start.csv"))
        for change, status, cause in (
            ({"memory_limit": 1}, 3, "memory"),
            ({"placement": "v"}, 3, "placement"),
            ({"ranks": 3}, 2, "ranks"),
        ):
            arguments = (*flags(workload, **change), "--start", "start.csv")
            message = self.run_program("solve", *arguments, status=status).stderr
            self.assertIn("start.csv", message)
            self.assertIn(cause, message)

    def test_a_start_supplies_what_the_user_left_out(self):
        self.write("start.csv", "1F0,1B0\n0F0,2F0,2B0,0B0\n")
        result = self.solve(COSTS, "--start", "start.csv")
        judge({**COSTS, "ranks": 2, "microbatches": 1, "placement": [1, 0, 1]}, result)
        again = self.run_json("solve", "--start", self.write("saved.json", result))
        self.assertEqual((again["cached"], again["span"]), (True, result["span"]))

    def test_a_multimodal_workload_is_solved_and_cached_but_has_no_csv(self):
        path = self.write("w.json", {**EASY, "placement": "linear", "memory_limit": 5, **MODULES})
        first, second = (self.run_json("solve", path, *BRIEF) for _ in range(2))
        self.assertIn("VF0", first["schedule"][0])
        self.assertEqual((second["cached"], second["schedule"]), (True, first["schedule"]))
        self.assertIn("encoder", self.run_program("solve", path, "--csv", "x", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
