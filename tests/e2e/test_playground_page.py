"""The page in a headless Chromium. One browser serves all the tests, since it is slow to start."""

import json
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from browser import CHROMIUM, DRIVER, Browser, wait_for
from server import ServerTest

RIVALS = ["1f1b", "adaptive-v", "1f1b-v", "zb-two-thirds", "interleaved-low-memory"]
# Each preset's cap, and the span of 1F1B from tests/suite/named.json.
PRESETS = {"Ideal": (2, 780), "Real": (3, 41384), "Zero Bubble": (4, 41384), "Default": (3, 3990)}
LANE = ".picture [data-rank='0']"


@unittest.skipUnless(CHROMIUM and DRIVER, "needs chromium and chromedriver on PATH")
class PageTest(ServerTest):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.page = Browser(Path(scratch.name))
        cls.addClassCleanup(cls.page.close)

    def setUp(self):
        super().setUp()
        self.start_server("--time-limit", "2")

    def tearDown(self):
        self.assertEqual(self.page.script_errors(), [])

    def visit(self, state=""):
        self.page.open(f"{self.url}#effort=0.1&{state}")
        self.settle()

    def settle(self):
        wait_for(lambda: self.page.texts("main[aria-busy=false]"), "the page to settle")

    def click(self, *target):
        self.page.click(*target)
        self.settle()

    def value(self, name):
        return self.page.evaluate("document.getElementsByName(arguments[0])[0].value", name)

    def figures(self):
        """The second column of the table, by the first."""
        columns = (self.page.texts(f"#summary td:nth-child({n})") for n in (1, 2))
        return {name: float(figure) for name, figure in zip(*columns, strict=True)}

    def download(self, label, name):
        self.page.click("#timelines button", label)
        path = self.page.downloads / name
        wait_for(lambda: path.exists() and path.stat().st_size, name)
        return path

    def test_presets_and_downloads(self):
        self.visit()
        for preset, (cap, span) in PRESETS.items():
            self.click("#presets button", preset)
            spans = self.figures()
            self.assertEqual(self.page.texts("#timelines h3"), ["solver", *RIVALS])
            self.assertEqual((self.value("memory_limit"), spans["1f1b"]), (str(cap), span))
            self.assertLessEqual(spans["solver"], spans["adaptive-v"])
            self.assertRegex(self.page.texts("#timelines .badge")[0], "optimal|gap")
        self.assertTrue(self.run_json("check", self.download("CSV", "solver.csv"))["valid"])
        result = json.loads(self.download("JSON", "solver.json").read_text())
        self.assertEqual(result["span"], spans["solver"])
        svg = ElementTree.parse(self.download("SVG", "solver.svg"))
        self.assertEqual(svg.find("{*}title").text, "solver")
        self.click("#presets button", "Multimodal")
        self.assertIn("GF generator forward", self.page.texts("#legend > span"))

    def test_errors_stand_beside_their_field_as_text(self):
        self.visit("ranks=2&microbatches=2")
        self.page.type("forward", "<i>x")
        self.settle()
        self.assertIn("<i>x", self.page.texts("[name=forward] + .error")[0])
        self.assertEqual(self.page.texts(".error i"), [])
        self.page.type("forward", "7")
        self.page.type("memory_limit", "0.1")
        self.settle()
        self.assertEqual(self.page.texts(".error"), self.page.texts("[name=memory_limit] + .error"))
        self.assertEqual(len(self.page.texts(".error")), 1)

    def test_the_address_keeps_the_state(self):
        self.visit("microbatches=2&cap=v-min&schedules=1f1b")
        self.page.type("ranks", "5")
        self.settle()
        self.assertEqual(self.value("memory_limit"), "3", "the cap follows the ranks")
        self.click("#rivals button", "gpipe")
        before = self.figures()
        self.page.open(self.page.evaluate("location.href"))
        self.settle()
        self.assertEqual(list(before), ["solver", "1f1b", "gpipe"])
        self.assertEqual(self.figures(), before)

    def test_upload_hover_and_zoom(self):
        self.visit("ranks=2&microbatches=2&schedules=none&source=json&workload=%7B")
        self.assertEqual(len(self.page.texts("[name=workload] + .error")), 1)
        workload = {"ranks": 1, "microbatches": 1, "forward": "30ms", "backward": "10ms"}
        self.page.send_keys("#upload", str(self.write("workload.json", workload)))
        wait_for(lambda: "40 ms" in self.page.texts(".tiles strong"), "the uploaded workload")
        self.settle()
        self.page.point(LANE, 0)
        (details,) = wait_for(lambda: self.page.texts("#tooltip:not([hidden])"), "the tooltip")
        self.assertRegex(details, "0F0 · forward.*0 ms to 30 ms")
        self.page.point(LANE, -100, drag=200)
        wait_for(lambda: not self.page.texts(".picture .B"), "a view of the forward alone")
        self.page.click("#zoom-reset")
        wait_for(lambda: self.page.texts(".picture .B"), "the whole view")

    def test_pareto_noise_and_cache(self):
        self.visit("ranks=2&microbatches=4&tab=pareto")
        self.page.click("[data-solved='0'] circle")
        wait_for(lambda: self.page.texts("#timelines h3") == ["solver, cap 1"], "the first point")
        self.page.send_keys("[data-named=gpipe]", "\n")
        wait_for(lambda: self.page.texts("#timelines h3") == ["gpipe"], "a named point")
        self.click("[name=tab][value=noise]")
        self.assertEqual(self.page.texts(".tiles strong")[0], "solver")
        self.click("[name=tab][value=cache]")
        cached = self.run_json("cache", "list")["results"]
        self.assertEqual(len(self.page.texts("#summary tbody tr")), len(cached))
        self.click("#summary button", "Use this workload")
        self.assertEqual(json.loads(self.value("workload"))["microbatches"], 4)


if __name__ == "__main__":
    unittest.main()
