"""Schedules out to PyTorch's file and back in, through every command that does either."""

import unittest

import referee
from harness import CommandTest

WORKLOAD = {
    "ranks": 3,
    "microbatches": 5,
    "forward": 10,
    "backward_input": 12,
    "backward_weight": 7,
    "comm": 1,
    "memory_limit": 3,
}
SMALL = ("-p", 2, "-m", 3, "-f", 1, "-b", 1, "-w", 1)
QUICK = ("--effort", 0.01)
OVERTAKING = "0F2,0F0,0F1,0B2,0B1,0B0\n1F0,1F1,1F2,1I2,1B0,1I1,1W1,1W2\n"


class TorchFiles(CommandTest):
    def test_an_export_keeps_its_time_in_both_forms(self):
        workload = self.write("workload.json", WORKLOAD)
        for placement in ("linear", "interleaved", "v", "2,0,0,1,2"):
            solve = ("solve", workload, "--placement", placement, *QUICK, "--csv", "s.csv")
            for form in ("compute_only", "compute_comms"):
                result = self.run_json(*solve, "--csv-format", form)
                report = self.run_json("check", "s.csv")
                self.assertEqual((report["format"], report["warnings"]), (form, []))
                again = self.run_json("simulate", workload, "--schedule", "s.csv")
                figures = referee.replay(WORKLOAD, result["placement"], again["schedule"])
                self.assertAlmostEqual(figures.span, result["span"])
                self.assertTrue(referee.fits(WORKLOAD, figures))

    def test_the_file_is_exactly_what_pytorch_loads(self):
        self.run_program("simulate", *SMALL, "--schedule", "1f1b", "--csv", "s.csv")
        expected = b"0F0,0F1,0B0,0F2,0B1,0B2\n1F0,1B0,1F1,1B1,1F2,1B2\n"
        self.assertEqual((self.folder / "s.csv").read_bytes(), expected)

    def test_the_lines_to_paste(self):
        for flags, words in (
            ("--placement linear", "pipeline_parallel_schedule 1F1B"),
            ("--placement interleaved", "pipeline_parallel_schedule PipelineScheduleMulti"),
            ("--placement v", "pipeline_parallel_schedule ZBVZeroBubble"),
            ("--placement v", "pipeline_parallel_schedule_csv 'my file.csv'"),
            ("--placement v", '_load_csv("my file.csv", format="compute_only")'),
            ("--placement v --split-backward=false", "pipeline_parallel_schedule ZBVZeroBubble"),
            ("--placement interleaved --chunks 3", "module_fqns_per_model_part"),
            ("--placement v --chunks 3", "torchtitan cannot express"),
            ("--placement 1,0", "torchtitan cannot express"),
            ("--placement v --csv-format compute_comms", "torchtitan cannot load"),
        ):
            done = self.run_program("solve", *SMALL, *QUICK, *flags.split(), "--csv", "my file.csv")
            self.assertIn(words, done.stdout)

    def test_only_a_split_backward_brings_the_warning_about_compile(self):
        for name, warned in ("zb-h1", True), ("1f1b-v", False):
            done = self.run_program("simulate", *SMALL, "--schedule", name, "--csv", "s.csv")
            self.assertEqual("torch.compile" in done.stdout, warned)

    def test_a_multimodal_schedule_is_refused_with_the_reason(self):
        workload = self.write("w.json", {**WORKLOAD, "encoder": {"forward": 1, "backward": 2}})
        done = self.run_program("solve", workload, *QUICK, "--csv", "s.csv", status=2)
        self.assertIn("no cell for encoder", done.stderr)
        self.assertFalse((self.folder / "s.csv").exists())

    def test_a_file_whose_microbatches_overtake(self):
        path = self.write("s.csv", OVERTAKING)
        rows = [row.split(",") for row in OVERTAKING.split()]
        costs = dict(ranks=2, microbatches=3, forward=1, backward_input=1, backward_weight=1)
        span = referee.replay(costs, [0, 1], rows).span
        self.assertEqual(self.run_json("simulate", *SMALL, "--schedule", path)["span"], span)

        compared = self.run_json("compare", *SMALL, *QUICK, "--include", path)["schedules"]
        self.assertEqual([row["span"] for row in compared if "s.csv" in row["name"]], [span])

        self.assertLess(self.run_json("solve", *SMALL, *QUICK, "--start", path)["span"], span)

    def test_an_import_names_the_cell_at_fault(self):
        path = self.write("s.csv", OVERTAKING.replace(",1W2", ""))
        for command in (("simulate", "--schedule"), ("solve", "--start")):
            done = self.run_program(*command, path, *SMALL, status=3)
            self.assertIn("s.csv: row 2, column 4: 1W2 is missing", done.stderr)

    def test_an_import_warns_of_wrong_gradients(self):
        path = self.write("s.csv", OVERTAKING.replace("1F0,1F1", "1F1,1F0"))
        done = self.run_program("simulate", *SMALL, "--schedule", path, "--csv", "fixed.csv")
        self.assertIn("silently wrong", done.stderr)
        self.assertTrue(self.run_json("check", "fixed.csv")["valid"])


if __name__ == "__main__":
    unittest.main()
