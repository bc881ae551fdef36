"""Just enough WebDriver to drive a headless Chromium through chromedriver."""

import http.client
import json
import os
import re
import shutil
import subprocess
import time

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # the page must work offline
    "--window-size=1440,1000",
]
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
SELECT_ALL = "\ue009a\ue000"


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return value


class Browser:
    def __init__(self, folder):
        """The profile and the downloads go under `folder`."""
        self.downloads = folder / "downloads"
        self.session = ""
        self.driver = subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True)
        try:
            self.start_session(folder / "profile")
        except BaseException:
            self.close()
            raise

    def start_session(self, profile):
        started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, started))[1])
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root otherwise
        preferences = {
            "download.default_directory": str(self.downloads),
            "profile.default_content_setting_values.automatic_downloads": 1,
        }
        wanted = {
            "goog:chromeOptions": {"binary": CHROMIUM, "args": flags, "prefs": preferences},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }
        created = self.call("", {"capabilities": {"alwaysMatch": wanted}})
        self.session = "/" + created["sessionId"]

    def close(self):
        try:
            if self.session:
                self.call("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.communicate()

    def call(self, path, body=None, method="POST"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            payload = None if body is None else json.dumps(body)
            connection.request(method, f"/session{self.session}{path}", payload)
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            raise AssertionError(f"{path} {body}: {value['message']}")
        return value

    def open(self, url):
        self.call("/url", {"url": "about:blank"})
        self.call("/url", {"url": url})

    def evaluate(self, expression, *arguments):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": arguments})

    def texts(self, selector):
        script = "[...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.evaluate(script, selector)

    def find(self, selector, text=None):
        found = self.call("/elements", {"using": "css selector", "value": selector})
        return found[0 if text is None else self.texts(selector).index(text)]

    def click(self, selector, text=None):
        self.call(f"/element/{self.find(selector, text)[ELEMENT]}/click", {})

    def send_keys(self, selector, keys):
        self.call(f"/element/{self.find(selector)[ELEMENT]}/value", {"text": keys})

    def type(self, name, text):
        self.send_keys(f"[name='{name}']", SELECT_ALL + text)

    def point(self, selector, x, drag=0):
        """Move to `x` pixels right of an element's centre, and perhaps drag on from there."""
        node = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", node)
        steps = [{"type": "pointerMove", "origin": node, "x": x, "y": 0}]
        if drag:
            steps += [
                {"type": "pointerDown", "button": 0},
                {"type": "pointerMove", "origin": "pointer", "x": drag, "y": 0},
                {"type": "pointerUp", "button": 0},
            ]
        self.call("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def script_errors(self):
        entries = self.call("/se/log", {"type": "browser"})
        return [entry["message"] for entry in entries if entry["source"] != "network"]
