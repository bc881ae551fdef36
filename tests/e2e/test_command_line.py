"""What all commands share: help, usage errors, workload files and stdout."""

import json
import os
import re
import subprocess
import unittest

import referee
from solving import EASY, SolvingTest, flags


class CommandLineTest(SolvingTest):
    def test_every_command_has_help_with_an_example(self):
        self.assertRegex(self.run_program("--version").stdout, r"^pipesolve \d+\.\d+\.\d+\n$")
        listing = self.run_program("--help").stdout.split("Commands:")[1].split("Example:")[0]
        commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
        self.assertEqual(commands[0], "solve")
        for command in commands:
            text = self.run_program(command, "--help").stdout
            self.assertIn(f"pipesolve {command}", text.split("Example:")[1])
            self.assertEqual(self.run_program("help", command).stdout, text)

    def test_slips_get_a_suggestion(self):
        self.assertIn("Usage:", self.run_program(status=2).stderr)
        self.assertIn("did you mean 'solve'", self.run_program("sovle", status=2).stderr)
        done = self.run_program("solve", "--microbatchs", 4, status=2)
        self.assertIn("did you mean '--microbatches'", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_a_file_as_windows_saves_it_and_flags_over_it(self):
        loose = {key.upper(): str(value) for key, value in {**EASY, "ranks": 9}.items()}
        path = self.write(
            "w.json", json.dumps(loose, indent=1).replace("\n", "\r\n").encode("utf-16")
        )
        result = self.run_json("solve", path, "-p", "4.0")
        self.assertEqual(result["workload"], self.solve(EASY)["workload"])
        referee.judge(result["workload"], result)

    def test_a_saved_result_can_be_piped_back_in(self):
        result = self.solve(EASY, backward_input=None, backward_weight=None, backward=2000)
        referee.judge(result["workload"], result)
        done = self.run_program("solve", "-", "--json", input=json.dumps(result))
        self.assertEqual(json.loads(done.stdout)["workload"], result["workload"])

    def test_files_that_cannot_be_used(self):
        self.assertIn("absent.json", self.run_program("solve", "absent.json", status=1).stderr)
        huge = self.write("huge.json", "")
        os.truncate(huge, 1 << 30)
        self.assertIn("limit of 16 MiB", self.run_program("solve", huge, status=2).stderr)
        escape = self.write("escape.json", {"\x1b[2J": 1})
        self.assertNotIn("\x1b", self.run_program("solve", escape, status=2).stderr)

    def test_a_closed_pipe_is_quiet_and_a_full_disk_is_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start("solve", *flags(EASY), stdout=writer)
        os.close(writer)
        self.assertEqual((process.communicate()[1], process.returncode), ("", 0))
        with open("/dev/full", "w") as full:
            process = self.start("--help", stdout=full, stderr=subprocess.PIPE)
        self.assertIn("cannot write to standard output", process.communicate()[1])
        self.assertEqual(process.returncode, 1)


if __name__ == "__main__":
    unittest.main()
