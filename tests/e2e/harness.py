"""Runs the executable named by $PIPESOLVE in a scratch folder, with a cache of its own."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("PIPESOLVE", ROOT / "build" / "pipesolve")).resolve())


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.cache = self.folder / "cache.sqlite"
        self.env = {**os.environ, "PIPESOLVE_CACHE": str(self.cache)}

    def write(self, name, content):
        """Save bytes, text, or anything else as JSON, and return the path."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content)
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_program(self, *arguments, status=0, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=self.folder,
            env=self.env,
            timeout=300,
            **options,
        )
        self.assertEqual(done.returncode, status, f"{arguments}: {done.stderr}")
        return done

    def run_json(self, *arguments, status=0):
        return json.loads(self.run_program(*arguments, "--json", status=status).stdout)
