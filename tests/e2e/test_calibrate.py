"""pipesolve calibrate, on traces that are made here from known times."""

import gzip
import json
import random
import unittest

from harness import ROOT, CommandTest

PYTORCH_FILES = ROOT.parent / "shared" / "data" / "torch"
PLACEMENT = [0, 1, 1, 0]
MICROBATCHES = 3
COMM = 250
TIMES = {  # microseconds
    "F": [1000, 2000, 3000, 4000],
    "I": [0, 2500, 3500, 4500],
    "W": [1800, 1200, 1400, 1600],
    "B": [1800, 3700, 4900, 6100],
}


def event(category, name, start, duration, thread=1, **args):
    return {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": thread,
            "ts": 7e12 + start, "dur": duration, "args": args}  # fmt: skip


def cpu_events(cell, free, start, end):
    """The span opens when its rank is free, and another thread is busy during the wait."""
    span = event("user_annotation", f"PP:{cell}", free, end - free)
    noise = event("cpu_op", "aten::pin_memory", free, 1, thread=9)
    return [span, noise] + [event("cpu_op", "aten::mm", start, 5)] * (end > start)


def gpu_events(cell, free, start, end):
    """The span only launches: two kernels, and a receive and a prefetch that start early."""
    if end == start:
        return [event("user_annotation", f"PP:{cell}", free, 0)]
    middle = (start + end) // 2
    kernels = [
        ("gemm", start, middle, 7),
        ("gemm", middle, end, 7),
        ("ncclDevKernel_SendRecv(args)", free, start, 7),
        ("ncclDevKernel_AllGather", free, end + 900, 20),
    ]
    events = [
        event("user_annotation", f"PP:{cell}", free, 9),
        event("gpu_user_annotation", f"PP:{cell}", free, 99999, thread=7),
    ]
    for index, (name, begin, finish, stream) in enumerate(kernels):
        number = 10 * free + index
        events.append(event("cuda_runtime", "launch", free + index, 1, 2, correlation=number))
        events.append(event("kernel", name, begin, finish - begin, stream, correlation=number))
    return events


def make_traces(steps=3, fused=(), record=cpu_events, hosts=("a", "a")):
    """Run one microbatch at a time, with the first step five times slower."""
    events, free, clock, previous = [[], []], [0, 0], 0, 0
    stages = range(len(PLACEMENT))
    passes = [(s, "F") for s in stages]
    passes += [(s, "B" if s in fused else "I") for s in reversed(stages)]
    passes += [(s, "W") for s in stages if s not in fused]
    for step in range(steps):
        for microbatch in range(MICROBATCHES):
            for stage, kind in passes:
                rank = PLACEMENT[stage]
                start = clock + (COMM if rank != previous else 0)
                clock = start + TIMES[kind][stage] * (5 if step == 0 and steps > 1 else 1)
                events[rank] += record(f"{stage}{kind}{microbatch}", free[rank], start, clock)
                free[rank], previous = clock, rank
    for unordered in events:
        random.Random(1).shuffle(unordered)
    return [
        {"traceEvents": events[r], "distributedInfo": {"rank": r}, "host_name": hosts[r]}
        for r in range(2)
    ]


def microseconds(times):
    return [round(1000 * float(time.removesuffix("ms"))) for time in times]


class Calibrate(CommandTest):
    def save(self, traces):
        return [self.write(f"trace{i}.json", trace) for i, trace in enumerate(traces)]

    def calibrate(self, traces, *flags):
        return self.run_json("calibrate", *self.save(traces), *flags)

    def assert_times(self, workload):
        self.assertEqual((workload["ranks"], workload["microbatches"]), (2, MICROBATCHES))
        self.assertEqual(workload["placement"], PLACEMENT)
        for key, kind in (("forward", "F"), ("backward_input", "I"), ("backward_weight", "W")):
            self.assertEqual(microseconds(workload[key]), TIMES[kind])

    def assert_noted(self, workload, words):
        self.assertIn(words, " ".join(workload["calibration"]["notes"]))

    def assert_refused(self, traces, words, *flags):
        done = self.run_program("calibrate", *self.save(traces), *flags, status=2)
        self.assertIn(words, done.stderr)

    def test_waiting_and_warm_up_are_left_out(self):
        for record, device in ((cpu_events, "cpu"), (gpu_events, "gpu")):
            workload = self.calibrate(make_traces(record=record)[::-1])
            self.assert_times(workload)
            self.assertEqual(microseconds(workload["comm"]), [COMM, 0, COMM])
            self.assertEqual(workload["calibration"]["device"], device)
            spread = workload["calibration"]["spread"][0]
            self.assertEqual((spread["samples"], spread["maximum_ms"]), (6, 1))

    def test_the_spread_shows_a_warm_up_that_is_kept(self):
        workload = self.calibrate(make_traces(steps=2), "--warmup", 0)
        spread = workload["calibration"]["spread"][0]
        self.assertEqual([spread[f"{k}_ms"] for k in ("minimum", "median", "maximum")], [1, 3, 5])
        self.assertAlmostEqual(spread["deviation_ms"], 4.8**0.5, places=3)
        self.assert_noted(workload, "vary widely")

    def test_a_cold_first_call_is_left_out_of_a_single_step(self):
        traces = make_traces(steps=1)
        next(e for e in traces[1]["traceEvents"] if e["name"] == "PP:1F0")["dur"] += 50000
        spreads = self.calibrate(traces)["calibration"]["spread"]
        spread = next(s for s in spreads if (s["stage"], s["kind"]) == (1, "F"))
        self.assertEqual((spread["samples"], spread["maximum_ms"]), (2, 2))

    def test_what_a_trace_cannot_tell_is_said_and_left_out(self):
        workload = self.calibrate(make_traces(hosts=("a", "b")))
        self.assertFalse({"comm", "activation", "retained", "memory_limit"} & set(workload))
        self.assert_noted(workload, "comm is not measured")
        self.assert_noted(workload, "memory is not measured")

    def test_whole_backwards(self):
        self.assert_times(self.calibrate(make_traces(fused={0})))
        workload = self.calibrate(make_traces(fused={2}))
        self.assertEqual(microseconds(workload["backward"]), TIMES["B"])
        self.assertNotIn("backward_input", workload)
        self.assert_noted(workload, "stage 2 ran only whole backwards")

    def test_replicas_are_pooled(self):
        traces = make_traces() + make_traces()
        for trace, rank in zip(traces, (0, 2, 1, 3), strict=True):
            trace["distributedInfo"]["rank"] = rank
        workload = self.calibrate(traces)
        self.assert_times(workload)
        self.assertEqual(workload["calibration"]["spread"][0]["samples"], 12)

    def test_other_spellings_of_a_trace(self):
        for spell in (
            lambda trace: gzip.compress(json.dumps(trace).encode()),
            lambda trace: "\ufeff" + json.dumps(trace, indent=2, sort_keys=True),
            lambda trace: trace["traceEvents"],
        ):
            self.assert_times(self.calibrate(map(spell, make_traces())))

    def test_solve_reads_the_workload_as_it_is(self):
        done = self.run_program("calibrate", *self.save(make_traces()), "-o", "workload.json")
        self.assertRegex(done.stdout, r"3 +0 +I +4\.500")
        result = self.run_json("solve", "workload.json", "--effort", 0.01)
        self.assertEqual(result["placement"], PLACEMENT)

    def test_bad_input_names_its_cause(self):
        traces = make_traces()
        text = json.dumps(traces[0]).encode()
        forwards = [e for e in traces[0]["traceEvents"] if "PP:3W" not in e["name"]]
        self.assert_refused(traces[:1], "no trace has stage 1")
        self.assert_refused([forwards, traces[1]], "no backward of stage 3")
        self.assert_refused(traces, "leaves none", "--warmup", 3)
        self.assert_refused([text[:-40]], "cut short")
        self.assert_refused([gzip.compress(text)[:-40]], "cut short")
        self.assert_refused(["0F0,0B0"], "not JSON")
        self.assert_refused(["[" * 1000], "nested")
        self.assert_refused([""], "empty")
        self.assert_refused([{"ranks": 4}], "no traceEvents")
        self.assert_refused([{"traceEvents": []}], "no pipeline actions")
        self.assertIn("absent", self.run_program("calibrate", "absent", status=1).stderr)

    def test_a_missing_last_rank_shows_in_the_sends(self):
        events = [event("user_annotation", f"PP:{c}", 0, 1) for c in ("0F0", "0SEND_F0", "0B0")]
        self.assert_refused([events], "no trace has stage 1")

    @unittest.skipUnless(PYTORCH_FILES.is_dir(), "needs traces written by PyTorch")
    def test_pytorchs_own_traces(self):
        workload = self.run_json("calibrate", *PYTORCH_FILES.glob("trace_*.json"))
        self.assertEqual(microseconds(workload["forward"]), [8002, 10612])
        self.assertEqual(microseconds(workload["backward_input"]), [0, 11017])


if __name__ == "__main__":
    unittest.main()
