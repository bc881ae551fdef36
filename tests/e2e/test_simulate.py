"""simulate: the reference cases, its three sources, Monte Carlo and the trace."""

import itertools
import json
import statistics
import unittest

import referee
from harness import ROOT, CommandTest

TEXT = {
    "ranks": 3,
    "microbatches": 6,
    "forward": 10,
    "backward_input": 11,
    "backward_weight": 9,
    "comm": 1,
}
NOISY = {**TEXT, "variance": {"forward": 1, "backward_input": 2}}
MODULES = {
    "ranks": 4,
    "microbatches": 8,
    "forward": 2,
    "backward": 4,
    "encoder": {"forward": 0.8, "backward": 0.9, "activation": 0.25},
    "generator": {"forward": 0.6, "backward": 0.7},
}


class SimulateTest(CommandTest):
    def arguments(self, workload, schedule, *flags):
        return "simulate", self.write("workload.json", workload), "--schedule", schedule, *flags

    def simulate(self, workload, schedule, *flags):
        return self.run_json(*self.arguments(workload, schedule, *flags))

    def refusal(self, workload, schedule, *flags, status=2):
        return self.run_program(*self.arguments(workload, schedule, *flags), status=status).stderr


class Plans(SimulateTest):
    def test_reference_cases(self):
        for case in json.loads((ROOT / "tests/suite/multimodal.json").read_text()):
            with self.subTest(schedule=case["schedule"], workload=case["workload"]):
                result = self.simulate(case["workload"], case["schedule"])
                self.assertAlmostEqual(result["summary"]["makespan"], case["makespan"])
                self.assertEqual(result["metadata"]["op_count"], case["op_count"])
                self.assertEqual(len(result["ops"]), case["op_count"])
                rows = itertools.groupby(result["ops"], lambda op: op["rank"])
                orders = [" ".join(op["label"] for op in row) for _, row in rows]
                self.assertEqual(orders, case.get("orders", orders))

    def test_figures_agree_with_the_referee(self):
        result = self.simulate(TEXT, "zb-v", "--no-cache")
        figures = referee.replay(TEXT, result["placement"], result["schedule"])
        self.assertAlmostEqual(result["span"], figures.span)
        self.assertAlmostEqual(result["makespan"], figures.makespan)
        self.assertEqual(result["peak_memory"], figures.peak_memory)
        self.assertEqual(result["status"], "feasible")
        self.assertNotIn("lower_bound", result)
        self.assertNotIn("statistics", result)

    def test_each_action_starts_with_its_last_dependency(self):
        result = self.simulate(
            {**MODULES, "variance": {"forward": 0.2}}, "bigmac-unified", "--seed", 3
        )
        ops = {op["id"]: op for op in result["ops"]}
        waits = dict.fromkeys(result["summary"]["rank_wait_time"], 0)
        for op in ops.values():
            self.assertEqual(op["deps"], sorted(op["dep_reasons"]))
            ready = max((ops[dep]["end_time"] for dep in op["deps"]), default=0)
            self.assertAlmostEqual(op["start_time"], ready)
            self.assertAlmostEqual(op["end_time"], ready + op["duration"])
            waits[str(op["rank"])] += op["wait_time"]
        for rank, wait in waits.items():
            self.assertAlmostEqual(result["summary"]["rank_wait_time"][rank], wait)

    def test_chunks_are_named_even_when_there_is_one(self):
        workload = {**MODULES, "chunks": 1}
        self.assertEqual(
            self.simulate(workload, "bigmac-unified")["ops"][0]["id"], "r0:i0:VF:mb0:c0"
        )
        self.assertEqual(self.simulate(workload, "disttrain")["ops"][0]["id"], "r0:i0:VF:mb0:cnone")

    def test_the_original_index_counts_the_idle_ticks_of_the_dry_run(self):
        workload = {**TEXT, "ranks": 2, "microbatches": 2, "encoder": MODULES["encoder"]}
        ops = self.simulate(workload, "sandwich")["ops"]
        # A column per tick, and "." for an idle one:
        #   VF0 F0 F1 .  .  B0 B0 .  B1 B1 VB0
        #   VF1 .  F0 B0 B0 F1 B1 B1 .  .  VB1
        self.assertEqual([op["original_index"] for op in ops], [0, 1, 2, 5, 7, 8, 0, 2, 3, 4, 5, 8])
        for op in self.simulate(TEXT, "zb-v")["ops"]:
            self.assertEqual(op["original_index"], op["index"])

    def test_disttrain_reports_its_layout(self):
        metadata = self.simulate(MODULES, "disttrain")["metadata"]
        self.assertEqual(metadata["pp_size"], 4)
        self.assertEqual(
            metadata["pipeline_layout"],
            {
                "encoder_stage": 0,
                "llm_stage_offset": 1,
                "llm_pp_size": 2,
                "has_generator": True,
                "generator_stage": 3,
            },
        )
        self.assertIsNone(self.simulate(MODULES, "bigmac-unified")["metadata"]["pipeline_layout"])

    def test_no_work_at_all(self):
        result = self.simulate({"ranks": 2, "microbatches": 2, "forward": 0, "backward": 0}, "1f1b")
        self.assertEqual(result["summary"]["rank_utilization"], {"0": 0, "1": 0})

    def test_a_schedule_over_the_limit_is_timed_and_marked(self):
        workload = {**TEXT, "memory_limit": 2}
        result = self.simulate(workload, "gpipe")
        self.assertEqual((result["status"], result["fits"]), ("over_limit", False))
        text = self.run_program(*self.arguments(workload, "gpipe", "--plan")).stdout
        self.assertIn("rank 0 needs 6, and its limit is 2", text)
        self.assertIn("F0 on rank 0 (llm_forward_from_previous_rank)", text)

    def test_refusals_give_the_reason(self):
        self.assertIn("encoder", self.refusal(TEXT, "bigmac"))
        self.assertIn("encoder", self.refusal(MODULES, "gpipe"))
        self.assertIn("generator", self.refusal(MODULES, "bigmac"))
        self.assertIn("zb-h1", self.refusal(TEXT, "zb-h11"))
        self.assertIn("missing.csv", self.refusal(TEXT, "missing.csv", status=1))
        self.assertIn("no schedule", self.refusal(TEXT, "workload.json"))
        self.assertIn("PyTorch", self.refusal(MODULES, "disttrain", "--csv", "out.csv"))
        self.assertIn("--schedule", self.run_program("simulate", status=2).stderr)


class Files(SimulateTest):
    def test_a_saved_result_brings_its_workload(self):
        saved = self.simulate(MODULES, "disttrain")
        self.write("saved", saved)
        self.assertEqual(self.run_json("simulate", "--schedule", "saved")["ops"], saved["ops"])
        slower = self.run_json("simulate", "--schedule", "saved", "--forward", 3)
        self.assertEqual(
            slower["ops"], self.simulate({**MODULES, "forward": 3}, "disttrain")["ops"]
        )

    def test_either_kind_can_come_through_a_pipe(self):
        saved = self.simulate(TEXT, "1f1b", "--csv", "out.csv")
        for text, costs in (
            (json.dumps(saved), ()),
            ((self.folder / "out.csv").read_text(), ("workload.json",)),
        ):
            done = self.run_program("simulate", *costs, "--schedule", "-", "--json", input=text)
            self.assertEqual(json.loads(done.stdout)["span"], saved["span"])

    def test_a_csv_gives_the_shape_and_the_flags_the_costs(self):
        self.write("own.csv", "0F0,0F1,0B0,0B1\n1F0,1B0,1F1,1B1\n")
        result = self.run_json("simulate", "--schedule", "own.csv", "-f", 1, "--backward", 2)
        self.assertEqual((result["makespan"], result["peak_memory"]), (9, [2, 1]))
        self.assertIn("microbatches", self.refusal(TEXT, "own.csv", "-p", 2))

    def test_an_invalid_schedule_exits_3(self):
        self.write("stuck.csv", "0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1\n")
        self.assertIn("stuck.csv", self.refusal(TEXT, "stuck.csv", "-p", 2, "-m", 2, status=3))
        saved = self.simulate(TEXT, "1f1b")
        del saved["schedule"][1][0]
        self.assertIn("1F0 is missing", self.refusal(TEXT, self.write("s.json", saved), status=3))


def leaves(summary):
    """Every figure of a summary, by its path."""
    for key, value in summary.items():
        if key.startswith(("rank_", "op_")):
            yield from (((key, inner), leaf) for inner, leaf in value.items())
        else:
            yield (key,), value


class MonteCarlo(SimulateTest):
    def test_statistics_describe_the_trials(self):
        result = self.simulate(NOISY, "zb-h1", "--trials", 40, "--seed", 5, "--each-trial")
        trials = result["trial_summaries"]
        self.assertEqual(
            [(t["trial_index"], t["seed"]) for t in trials], list(enumerate(range(5, 45)))
        )
        self.assertEqual((result["metadata"]["num_trials"], result["metadata"]["seed"]), (40, 5))
        reported = dict(leaves(result["statistics"]))
        self.assertEqual(reported.keys(), dict(leaves(result["summary"])).keys())
        for path, figure in reported.items():
            values = [dict(leaves(trial["summary"]))[path] for trial in trials]
            cuts = statistics.quantiles(values, n=100, method="inclusive")
            expected = {
                "count": 40,
                "mean": statistics.fmean(values),
                "std": statistics.pstdev(values),
                "min": min(values),
                "max": max(values),
                **{f"p{q}": cuts[q - 1] for q in (50, 90, 95, 99)},
            }
            self.assertEqual(figure.keys(), expected.keys())
            for key, value in expected.items():
                self.assertAlmostEqual(figure[key], value, msg=f"{path} {key}")

    def test_a_seed_alone_shows_that_trial(self):
        flags = ("--distribution", "lognormal", "--seed")
        result = self.simulate(NOISY, "1f1b", *flags, 5, "--trials", 3, "--each-trial")
        alone = self.simulate(NOISY, "1f1b", *flags, 7)
        self.assertEqual(alone["summary"], result["trial_summaries"][2]["summary"])
        self.assertEqual(result["summary"], self.simulate(TEXT, "1f1b")["summary"])

    def test_trials_are_listed_only_on_request(self):
        self.assertNotIn("trial_summaries", self.simulate(NOISY, "1f1b", "--trials", 2))
        text = self.run_program(
            *self.arguments(NOISY, "1f1b", "--trials", 2, "--each-trial")
        ).stdout
        self.assertRegex(text, r"(?s)p99.*Trial +Seed")

    def test_no_variance_gives_a_warning_and_no_spread(self):
        done = self.run_program(*self.arguments(TEXT, "1f1b", "--trials", 7, "--json"))
        self.assertIn("no variance", done.stderr)
        self.assertEqual({f["std"] for _, f in leaves(json.loads(done.stdout)["statistics"])}, {0})

    def test_bad_settings(self):
        for count in (0, -1, 1.5, "many"):
            self.assertIn("trials", self.refusal(NOISY, "1f1b", "--trials", count))
        self.assertIn("lognormal", self.refusal(NOISY, "1f1b", "--distribution", "gamma"))
        self.assertIn("--trials", self.refusal(NOISY, "1f1b", "--each-trial"))


class Traces(SimulateTest):
    def trace(self, workload, schedule, *flags):
        self.result = self.simulate(workload, schedule, "--trace", "trace.json", *flags)
        return json.loads((self.folder / "trace.json").read_text())

    @staticmethod
    def events(trace, phase):
        return [event for event in trace["traceEvents"] if event["ph"] == phase]

    def test_head_and_thread_ids(self):
        trace = self.trace(TEXT, "1f1b")
        self.assertEqual(trace["displayTimeUnit"], "ms")
        self.assertEqual(trace["metadata"], self.result["metadata"])
        self.assertEqual(trace["summary"], self.result["summary"])
        self.assertEqual({event["pid"] for event in trace["traceEvents"]}, {1})
        expected = [("process_name", 0, {"name": "1f1b"})]
        for rank in range(3):
            expected.append(("thread_name", rank + 1, {"name": f"PP Rank {rank}"}))
            expected.append(("thread_sort_index", rank + 1, {"sort_index": rank}))
        self.assertEqual(self.events(trace, "M"), trace["traceEvents"][:7])
        self.assertEqual(
            [(e["name"], e["tid"], e["args"]) for e in self.events(trace, "M")], expected
        )
        categories = {event["cat"] for event in self.events(trace, "X")}
        self.assertEqual(categories, {"F/chunk_none", "B/chunk_none"})

    def test_an_event_per_action(self):
        events = self.events(self.trace(MODULES, "bigmac-unified"), "X")
        ops = {op["id"]: op for op in self.result["ops"]}
        self.assertEqual(len(events), len(ops))
        for event in events:
            op = ops.pop(event["args"]["id"])
            category = f"{op['op_type']}/chunk_{'ab'[op['chunk_id']]}"
            added = {
                "pp_rank": op["rank"],
                "visual_category": category,
                "batch_id": op["microbatch_id"] // 4,
            }
            self.assertEqual(event["args"], {**op, **added})
            self.assertEqual((event["name"], event["cat"]), (op["label"], category))
            self.assertEqual(
                event["cname"], ("thread_state_running", "rail_response")[op["chunk_id"]]
            )
            self.assertEqual(event["tid"], op["rank"] + 1)
            self.assertAlmostEqual(event["ts"], 1000 * op["start_time"])
            self.assertAlmostEqual(event["dur"], 1000 * op["duration"])

    def test_order_holds_among_actions_that_take_no_time(self):
        events = self.events(self.trace({**TEXT, "forward": 0, "microbatches": 12}, "gpipe"), "X")
        keys = [(event["ts"], event["tid"], event["name"]) for event in events]
        self.assertEqual(keys, sorted(keys))

    def test_many_chunks(self):
        workload = {**TEXT, "ranks": 1, "microbatches": 1, "chunks": 54}
        events = self.events(self.trace(workload, "looped-bfs"), "X")
        letters = [events[chunk]["cat"].removeprefix("F/chunk_") for chunk in (0, 25, 26, 27, 52)]
        self.assertEqual(letters, ["a", "z", "aa", "ab", "ba"])
        self.assertEqual([events[chunk]["cname"] for chunk in (7, 13)], ["terrible", "good"])

    def test_perfetto_changes_only_the_names(self):
        plain = self.events(self.trace(MODULES, "bigmac-unified"), "X")
        unique = self.events(self.trace(MODULES, "bigmac-unified", "--perfetto"), "X")
        names = {event["name"] for event in unique}
        self.assertEqual(len(names), len(unique))
        self.assertLessEqual({"rank2/F/chunk_a/mb3", "rank1/GF/chunk_b/mb5"}, names)
        self.assertEqual([{**e, "name": 0} for e in plain], [{**e, "name": 0} for e in unique])

    def test_neighbours_never_overlap_in_nanoseconds(self):
        events = self.events(self.trace(NOISY, "zb-v", "--seed", 1, "--trace-scale", 1), "X")
        free = {}
        for event in events:
            start = round(event["ts"] * 1000)
            self.assertGreaterEqual(start, free.get(event["tid"], 0))
            free[event["tid"]] = start + round(event["dur"] * 1000)
        self.assertAlmostEqual(max(free.values()) / 1000, self.result["makespan"], delta=1e-3)

    def test_memory_counters_reach_the_peaks(self):
        for workload, name in (({**TEXT, "retained": 1.3}, "zb-v"), (MODULES, "bigmac-unified")):
            counters = self.events(self.trace(workload, name), "C")
            for rank, peak in enumerate(self.result["peak_memory"]):
                own = [event for event in counters if event["name"] == f"PP Rank {rank} memory"]
                held = [event["args"]["memory"] for event in own]
                self.assertEqual((held[0], held[-1]), (0, 0))
                self.assertAlmostEqual(max(held), peak)
                self.assertEqual([e["ts"] for e in own], sorted(e["ts"] for e in own))

    def test_a_file_name_stays_text(self):
        name = self.write('a "b"\\.csv', "0F0,0B0\n").name
        trace = self.trace({"forward": 1, "backward": 1}, name)
        self.assertEqual(trace["traceEvents"][0]["args"]["name"], name)


if __name__ == "__main__":
    unittest.main()
