"""Runs `offhook serve` on free loopback ports, for tests and benchmarks."""

import json
import mmap
import queue
import re
import socket
import subprocess
import sys
import threading
from pathlib import Path

from websockets.sync.client import connect

PATIENCE_S = 120


class Server:
    """`with Server("--list", path, "--vosk", 0) as server:`; `server.ports` is by protocol."""

    def __init__(self, *arguments, stdout=None):
        command = [sys.executable, "-m", "offhook_tools", "serve", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
        self.log = []
        self._unread = queue.SimpleQueue()
        threading.Thread(target=self._read_log, daemon=True).start()

    def __enter__(self):
        try:
            self.wait_for("ready")
        except BaseException:
            self.process.kill()
            raise
        found = re.findall(r"(\w+) on \S+:(\d+)", "".join(self.log))
        self.ports = {name: int(port) for name, port in found}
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

    def wait_for(self, words):
        """Give the next line of standard error that holds `words`."""
        while line := self._unread.get(timeout=PATIENCE_S):
            if words in line:
                return line
        raise AssertionError(f"the server ended without saying {words!r}: {self.log}")

    def worker_ids(self):
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        return [int(word) for task in tasks for word in (task / "children").read_text().split()]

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


def exchange(client, message):
    client.send(message)
    return json.loads(client.recv(PATIENCE_S))


def say(client, samples, block_bytes=3200, ending='{"eof" : 1}'):
    """Send audio as Vosk's own client does, and give the replies that are not partial."""
    audio = samples.tobytes()
    messages = [audio[at : at + block_bytes] for at in range(0, len(audio), block_bytes)]
    replies = [exchange(client, message) for message in [*messages, ending] if message]
    return [reply for reply in replies if "partial" not in reply]
