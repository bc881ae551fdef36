"""Starts `pipesolve serve` on a free loopback port, and talks to it."""

import http.client
import json
import signal
import subprocess
from typing import NamedTuple
from urllib.parse import urlsplit

from harness import PROGRAM, CommandTest


class Reply(NamedTuple):
    code: int
    headers: http.client.HTTPMessage
    body: bytes


class ServerTest(CommandTest):
    def start_server(self, *flags):
        self.server = subprocess.Popen(
            [PROGRAM, "serve", "--json", *flags], stdout=subprocess.PIPE, text=True, env=self.env
        )
        self.addCleanup(self.stop_server, self.server)
        printed = ""
        for line in self.server.stdout:
            printed += line
            if line.rstrip().endswith("}"):
                break
        self.url = json.loads(printed)["url"]
        self.port = urlsplit(self.url).port
        self.prefix = urlsplit(self.url).path

    def stop_server(self, server, how=signal.SIGINT):
        """A clean exit also means that no sanitizer complained."""
        server.send_signal(how)
        try:
            self.assertEqual(server.wait(timeout=60), 0)
        finally:
            server.kill()
            server.stdout.close()

    def send(self, path, body=None, headers=None, method=None):
        """Return the connection, with the answer unread. A path from the root has no token."""
        if isinstance(body, dict):
            body = json.dumps(body)
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        self.addCleanup(connection.close)
        connection.request(
            method or ("GET" if body is None else "POST"),
            path if path.startswith("/") else self.prefix + path,
            body,
            {"Content-Type": "application/json", **(headers or {})},
        )
        return connection

    def request(self, *arguments, **options):
        connection = self.send(*arguments, **options)
        response = connection.getresponse()
        reply = Reply(response.status, response.headers, response.read())
        connection.close()
        return reply

    def api(self, path, body=None, code=200):
        reply = self.request(f"api/{path}", body)
        self.assertEqual(reply.code, code, reply.body)
        return json.loads(reply.body)
