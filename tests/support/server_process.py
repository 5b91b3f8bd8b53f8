"""Runs `offhook serve` on free loopback ports, for tests and benchmarks."""

import http.client
import json
import mmap
import queue
import re
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from offhook_tools.serve.channel import Event, Mark, Recording, Transfer
from offhook_tools.serve.handover import Handovers
from offhook_tools.serve.uplink import Uplink

PATIENCE_S = 120


class Server:
    """`with Server("--list", path, "--vosk", 0) as server:`; `server.ports` is by protocol."""

    def __init__(self, *arguments, **options):
        command = [sys.executable, "-m", "offhook_tools", "serve", "--metrics", "0"]
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)], stderr=subprocess.PIPE, text=True, **options
        )
        self.log = []
        self._unread = queue.SimpleQueue()
        threading.Thread(target=self._read_log, daemon=True).start()

    def __enter__(self):
        try:
            self.wait_for("ready")
        except BaseException:
            self.process.kill()
            raise
        found = re.findall(r"(\w+) on (\S+):(\d+)", "".join(self.log))
        self.ports = {name: int(port) for name, _, port in found}
        self.host = found[0][1]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.ports['vosk']}"

    def connect(self, path="", **options):
        return connect(self.url + path, proxy=None, open_timeout=PATIENCE_S, **options)

    def open(self, protocol):
        return socket.create_connection(("127.0.0.1", self.ports[protocol]), PATIENCE_S)

    def get(self, path):
        with closing(http.client.HTTPConnection(self.host, self.ports["metrics"])) as client:
            client.request("GET", path)
            response = client.getresponse()
            return response.status, response.read().decode()

    def metrics(self):
        """By name and labels' values, less the prefix: `answers_total sure`."""
        return {
            " ".join([sample.name.removeprefix("offhook_"), *sample.labels.values()]): sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
        }

    def wait_for(self, words):
        """Give the next line of standard error that holds `words`."""
        while line := self._unread.get(timeout=PATIENCE_S):
            if words in line:
                return line
        raise AssertionError(f"the server ended without saying {words!r}: {self.log}")

    def worker_ids(self):
        main_thread = Path(f"/proc/{self.process.pid}/task/{self.process.pid}")
        return list(map(int, (main_thread / "children").read_text().split()))

    def cpu_seconds(self):
        return sum(int(text.split()[0]) for text in self._about_processes("schedstat")) / 1e9

    def resident_bytes(self):
        pages = sum(int(text.split()[1]) for text in self._about_processes("statm"))
        return pages * mmap.PAGESIZE

    def _about_processes(self, name):
        ids = [self.process.pid, *self.worker_ids()]
        return [Path(f"/proc/{one}/{name}").read_text() for one in ids]

    def _read_log(self):
        with self.process.stderr:
            for line in self.process.stderr:
                self.log.append(line)
                self._unread.put(line)
        self._unread.put("")


class HeldUplink(Uplink):
    """Stands in for the supervisor, for a protocol that is served in the test's own process."""

    def __init__(self):
        super().__init__(self._keep)
        self.events, self.recordings, self.handovers = [], [], Handovers()

    def _keep(self, message):
        match message:
            case Event(line):
                self.events.append(json.loads(line))
            case Transfer(call, handover):
                self.handovers.put(call, handover)
            case Recording():
                self.recordings.append(message)
            case Mark():
                self.take_mark()


def exchange(client, message):
    client.send(message)
    return json.loads(client.recv(PATIENCE_S))


def say(client, samples, block_bytes=3200, ending='{"eof" : 1}'):
    """Send audio as Vosk's own client does, and give the replies that are not partial."""
    audio = samples.tobytes()
    messages = [audio[at : at + block_bytes] for at in range(0, len(audio), block_bytes)]
    replies = [exchange(client, message) for message in [*messages, ending] if message]
    return [reply for reply in replies if "partial" not in reply]
