"""Races, kills, full disks and broken caches: the answer comes, and no file is harmed."""

import json
import os
import resource
import sqlite3
import subprocess
import time
import unittest
from contextlib import closing

from referee import judge
from solving import BRIEF, COSTS, EASY, HARD, SolvingTest, flags, wait_until


def disk_of(size):
    """For a child process: every file fills up at this size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


class NothingLostTest(SolvingTest):
    def sql(self, statement):
        with closing(sqlite3.connect(self.cache)) as connection, connection:
            return connection.execute(statement).fetchall()

    def assert_sound(self):
        self.assertEqual(self.run_json("cache", "stats")["damaged"], 0)
        self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])

    def assert_answers_and_leaves_alone(self, warning, **options):
        before = self.cache.read_bytes()
        workload = {**EASY, "comm": 0}
        done = self.run_program("solve", *flags(workload), *BRIEF, "--json", **options)
        judge(workload, json.loads(done.stdout))
        self.assertRegex(done.stderr, f"^pipesolve: warning: .*cache.sqlite.*{warning}.*\n$")
        self.assertEqual(self.cache.read_bytes(), before)
        self.assertEqual(list(self.folder.iterdir()), [self.cache])

    def test_sixteen_processes_race_to_create_and_write(self):
        racers = [
            self.start("solve", *flags(COSTS, ranks=1, microbatches=1 + i % 8)) for i in range(16)
        ]
        for racer in racers:
            self.assertEqual((racer.communicate()[1], racer.returncode), ("", 0))
        self.assertEqual(sorted(row["microbatches"] for row in self.stored()), list(range(1, 9)))
        self.assert_sound()

    def test_kills_during_writes(self):
        lines = (
            json.dumps({**COSTS, "ranks": 1, "microbatches": 2, "forward": i, "memory_limit": 1})
            for i in range(2000)
        )
        path = self.write("many.jsonl", "\n".join(lines))
        journal = self.folder / "cache.sqlite-journal"
        kept = 0
        for moment in range(24):
            process = self.start("sweep", path, stdout=subprocess.DEVNULL)
            wait_until(lambda p=process: journal.exists() or p.poll() is not None)
            time.sleep(moment * 0.0002)
            process.kill()
            process.communicate()
            stats = self.run_json("cache", "stats")
            self.assertEqual(stats["damaged"], 0)
            self.assertGreaterEqual(stats["results"], kept)
            kept = stats["results"]
            # A journal that was never completed is harmless, but would end the next wait early.
            journal.unlink(missing_ok=True)
            self.assertEqual(self.sql("PRAGMA integrity_check"), [("ok",)])
        self.assertFalse(self.solve(EASY)["cached"])
        self.assertTrue(self.solve(EASY)["cached"])

    def test_a_disk_that_is_full(self):
        self.solve(EASY)
        self.assert_answers_and_leaves_alone("", preexec_fn=disk_of(0))

    def test_a_disk_that_fills_during_the_write(self):
        self.solve(EASY)
        size = self.cache.stat().st_size
        large = flags(EASY, ranks=1, microbatches=4000)
        done = self.run_program("solve", *large, *BRIEF, preexec_fn=disk_of(size + 4096))
        self.assertIn("not saving", done.stderr)
        self.assertIn("optimal", done.stdout)
        self.assertEqual(len(self.stored()), 1)
        self.assert_sound()

    def test_a_full_disk_leaves_older_output_files_whole(self):
        names = {"--csv": "s.csv", "--svg": "s.svg", "--trace": "s.json", "--write-lp": "s.lp"}
        paths = [self.write(name, "older") for name in names.values()]
        files = [word for pair in names.items() for word in pair]
        done = self.run_program(
            "solve", *flags(EASY), "--no-cache", *files, status=1, preexec_fn=disk_of(100)
        )
        self.assertIn("optimal", done.stdout)
        self.assertEqual([path.read_text() for path in paths], ["older"] * 4)
        self.assertEqual(set(self.folder.iterdir()), set(paths))

    def test_a_read_only_cache_still_gives_hits(self):
        self.solve(EASY)
        self.cache.chmod(0o444)
        self.assert_answers_and_leaves_alone("read-only")
        self.assertTrue(self.solve(EASY)["cached"])
        self.run_program("cache", "remove", "--all", status=1)

    def test_files_that_are_not_databases(self):
        for content in (b"x", b"some notes\n" * 1000):
            self.cache.write_bytes(content)
            self.assert_answers_and_leaves_alone("not a pipesolve cache")
            self.run_program("cache", "list", status=1)

    def test_a_corrupt_cache(self):
        self.solve(EASY)
        whole = self.cache.read_bytes()
        for at in range(0, len(whole), 4096):
            start = max(at, 100)
            self.cache.write_bytes(
                whole[:start] + b"\xa5" * (at + 4096 - start) + whole[at + 4096 :]
            )
            self.assert_answers_and_leaves_alone("damaged")
        self.cache.write_bytes(whole[: len(whole) // 2])
        self.assert_answers_and_leaves_alone("damaged")

    def test_a_foreign_database(self):
        self.sql("CREATE TABLE results (note TEXT)")
        self.assert_answers_and_leaves_alone("another program")
        self.sql("PRAGMA journal_mode = WAL")
        self.assert_answers_and_leaves_alone("another program")

    def test_a_newer_cache(self):
        self.solve(EASY)
        self.sql("PRAGMA user_version = 99")
        self.assert_answers_and_leaves_alone("newer")

    def test_a_path_that_cannot_hold_a_cache(self):
        for path in (self.folder, self.write("file", "") / "cache", ""):
            done = self.run_program("solve", *flags(EASY), "--cache", path)
            self.assertIn("warning", done.stderr)

    def test_a_tampered_row_is_solved_again(self):
        honest = self.solve(HARD, *BRIEF)
        self.solve(EASY)
        for change in (
            "lower_bound = value",
            "schedule = (SELECT schedule FROM results WHERE id = 2)",
        ):
            self.sql(f"UPDATE results SET {change} WHERE id = 1")
            self.assertEqual(self.run_json("cache", "list")["damaged"], [1])
            self.run_program("cache", "show", 1, status=1)
            done = self.run_program("solve", *flags(HARD), *BRIEF, "--json")
            self.assertIn("damaged", done.stderr)
            result = json.loads(done.stdout)
            self.assertFalse(result["cached"])
            for key in ("status", "lower_bound", "schedule"):
                self.assertEqual(result[key], honest[key])
        self.assert_sound()

    def test_a_closed_pipe_costs_neither_the_cache_nor_the_files(self):
        reader, writer = os.pipe()
        os.close(reader)
        large = flags(EASY, ranks=1, microbatches=4000)
        process = self.start("solve", *large, *BRIEF, "--json", "--svg", "s.svg", stdout=writer)
        os.close(writer)
        self.assertEqual((process.communicate()[1], process.returncode), ("", 0))
        self.assertEqual(len(self.stored()), 1)
        self.assertIn("</svg>", (self.folder / "s.svg").read_text())


if __name__ == "__main__":
    unittest.main()
