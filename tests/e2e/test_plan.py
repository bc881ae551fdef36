import itertools
import json
import re
import shlex
import unittest

import referee
from harness import ROOT
from solving import SolvingTest, flags

CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": 10,
    "hidden_size": 2048,
    "intermediate_size": 5632,
    "num_attention_heads": 16,
    "vocab_size": 64000,
    "quantization_config": {"fmt": "e4m3"},
}
LAYERS = [(3, 2, 4), (9, 8, 7), (4, 6, 3), (5, 5, 5), (2, 3, 1), (12, 11, 9)]
KEYS = ("forward", "backward_input", "backward_weight")
TABLE = "forward,backward_input,backward_weight,activation\n" + "".join(
    f"{f},{i},{w},1\n" for f, i, w in LAYERS
)
SHAPE = ("-p", 3, "-m", 6, "--effort", 0.004)
SETUP = ("--gpu", "a100", "--sequence-length", 4096)


class PlanTest(SolvingTest):
    def plan(self, *arguments, status=0):
        path = self.write("config.json", CONFIG)
        return self.run_json("plan", path, *SHAPE, *SETUP, *arguments, status=status)

    def test_a_table_gives_the_best_split_that_solve_can_confirm(self):
        shape = {"ranks": 2, "microbatches": 3, "placement": "linear", "memory_limit": 7}
        plan = self.run_json("plan", self.write("layers.csv", TABLE), *flags(shape))
        referee.judge(plan["result"]["workload"], plan["result"])
        times = {}
        for cut in range(len(LAYERS) + 1):
            stages = (LAYERS[:cut], LAYERS[cut:])
            costs = {k: [sum(row[i] for row in s) for s in stages] for i, k in enumerate(KEYS)}
            costs["activation"] = [len(stage) for stage in stages]
            times[cut] = self.solve({**shape, **costs}, objective="makespan")["makespan"]
        self.assertEqual(plan["step_time"], min(times.values()))
        self.assertEqual(times[plan["layers_per_stage"][0]], plan["step_time"])

    def test_a_config_gives_consistent_figures_and_files(self):
        plan = self.plan("--gpu-memory", "12GB", "--write-workload", "w.json", "--csv", "s.csv")
        self.assertEqual(sum(plan["layers_per_stage"]), 10)
        self.assertGreater(sum(plan["recomputed_per_stage"]), 0)
        self.assertAlmostEqual(plan["tokens_per_second"] * plan["step_time"] / 1000, 6 * 4096)
        self.assertTrue(0.1 < plan["mfu"] < 0.79)
        self.assertGreaterEqual(plan["speedup"], 1)
        self.assertAlmostEqual(sum(r["static"] for r in plan["memory"]) / plan["parameters"], 18)
        for rank in plan["memory"]:
            self.assertLessEqual(rank["total"], 12e9 * (1 + 1e-9))
        self.assertIn("quantization_config", plan["ignored"][0])
        again = self.run_json("solve", "w.json", "--effort", 0.004)
        self.assertTrue(again["cached"])
        self.assertEqual(again["makespan"], plan["step_time"])
        self.run_program("check", "s.csv")

    def test_a_plan_is_no_worse_than_the_even_split(self):
        even = self.plan("--layers-per-stage", "4,3,3", "--no-cache")
        self.assertEqual(even["layers_per_stage"], [4, 3, 3])
        self.assertLessEqual(self.plan()["step_time"], even["step_time"])

    def test_of_equally_fast_splits_the_simplest_wins(self):
        # Only the start of the busiest ranks counts, so 0,1,2,3,1,3,4,3 and others tie with it.
        table = self.write("layers.csv", ",".join(KEYS) + ",count\n2,2,2,16\n5,5,5,1\n")
        for seed in range(3):
            shape = ("-p", 4, "-m", 12, "--placement", "v", "--seed", seed)
            plan = self.run_json("plan", table, *shape, "--effort", 0.02, "--no-cache")
            self.assertEqual(plan["step_time"], 2 + 12 * 30)
            self.assertEqual(plan["layers_per_stage"], [0, 1, 2, 2, 2, 3, 4, 3])

    def test_the_same_request_comes_from_the_cache(self):
        first, second = self.plan(), self.plan()
        self.assertEqual((first["cached"], second["cached"]), (False, True))
        for key in ("layers_per_stage", "step_time", "baseline", "search"):
            self.assertEqual(first[key], second[key])
        self.assertFalse(self.plan("--microbatch-size", 2)["cached"])

    def test_trainer_flags_place_every_layer(self):
        plan = self.plan("--placement", "interleaved", "--layers-per-stage", "0,2,3,1,2,2")
        titan, megatron = (trainer["flags"] for trainer in plan["trainers"])
        parts = json.loads(re.search("'(.*)'", titan)[1])
        self.assertEqual([len(part) for part in parts], [1, 2, 3, 1, 2, 4])
        names = ["tok_embeddings", *(f"layers.{i}" for i in range(10)), "norm", "output"]
        self.assertEqual(list(itertools.chain(*parts)), names)
        self.assertIn('layout "E|t*2|t*3|t|t*2|t*2,L"', megatron)
        plan = self.plan("--placement", "v", "--layers-per-stage", "2,0,2,2,2,2")
        self.assertEqual([trainer["flags"] for trainer in plan["trainers"]], [None, None])

    def test_when_nothing_fits_every_remedy_works(self):
        plan = self.plan("--gpu-memory", "9GB", status=3)
        self.assertEqual((plan["status"], plan["result"]), ("infeasible", None))
        tightest = plan["memory"][plan["shortfall_rank"]]
        self.assertAlmostEqual(tightest["total"] - 9e9, plan["shortfall"], delta=1)
        self.assertGreater(len(plan["would_help"]), 2)
        for remedy in plan["would_help"]:
            self.plan("--gpu-memory", "9GB", *shlex.split(remedy), "--effort", 0)

    def test_the_text_says_what_it_does_not_know(self):
        path = self.write("config.json", CONFIG)
        text = self.run_program("plan", path, *SHAPE, *SETUP).stdout
        for phrase in ("estimates", "not over all splits", "MFU", "1F1B", "Runners-up"):
            self.assertIn(phrase, text)

    def test_the_example_table_and_an_interruption(self):
        example = ROOT / "examples" / "measured_layers.csv"
        arguments = ("-p", 6, "-m", 24, "--gpu-memory", "20GiB", "--effort", 1000, "--json")
        plan = json.loads(self.interrupt(self.start("plan", example, *arguments)))
        self.assertTrue(plan["search"]["interrupted"])
        self.assertEqual(sum(plan["layers_per_stage"]), 18)

    def test_bad_input_is_named(self):
        config, table = self.write("config.json", CONFIG), self.write("layers.csv", TABLE)
        other = self.write("other.json", {**CONFIG, "model_type": "mamba"})
        for arguments, message in [
            ((other, *SETUP), "unknown architecture"),
            ((config,), "needs --gpu"),
            ((config, "--gpu", "h800"), "unknown gpu"),
            ((config, *SETUP, "--gpu-memory", 80), "--gpu-memory needs a unit"),
            ((config, *SETUP, "--tensor-parallel", 3), "16 attention heads"),
            ((config, *SETUP, "--expert-parallel", 2), "experts"),
            ((config, *SETUP, "--link-bandwidth", "400Gb/s"), "GB/s"),
            ((config, *SETUP, "--layers-per-stage", "3,3,3"), "places 9 layers"),
            ((config, *SETUP, "--layers-per-stage", "5,5"), "3 stages"),
            ((table, "--gpu", "h100"), "with a unit"),
        ]:
            self.assertIn(message, self.run_program("plan", *arguments, *SHAPE, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
