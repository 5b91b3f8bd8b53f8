"""`offhook serve` under load: many real-time calls at once, and memory over many calls."""

import asyncio
import json
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from websockets.asyncio.client import connect

from benchmarks import table
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.evaluation.mixing import quiet_line
from offhook_tools.evaluation.player import read_clips, read_takes
from tests.support.demo_clips import json_lines, offhook
from tests.support.server_process import Server

BLOCK_SAMPLES = 1600  # as Asterisk's client sends
BLOCK_S = BLOCK_SAMPLES / SAMPLE_RATE
TAIL_SAMPLES = 3 * SAMPLE_RATE
CALLS_A_LINE = 5

Answer = tuple[dict[str, Any], float]  # the reply, and the seconds it took


def measure(speech: Path, quick: bool) -> str:
    lines, total = (4, 40) if quick else (100, 2000)
    rng = np.random.default_rng(0)
    clips = read_clips(speech / "test/words.jsonl", "even")[: lines * CALLS_A_LINE]
    calls = [
        np.concatenate([one, quiet_line(one, TAIL_SAMPLES, rng)]) for _, one in read_takes(clips)
    ]
    choice = ("--list", speech / "test/lists/10000.txt")
    expected = _recognize(choice, calls)
    with Server(*choice, "--vosk", 0, "--max-calls", 2 * lines) as server:
        cpu_before = server.cpu_seconds()
        answers, most_open, seconds = asyncio.run(_load(server.url, calls, lines, BLOCK_S))
        cores = (server.cpu_seconds() - cpu_before) / seconds
        memory = [server.resident_bytes()]
        for _ in range(total // len(calls)):
            asyncio.run(_load(server.url, calls, lines, 0))
            memory.append(server.resident_bytes())
        workers = len(server.worker_ids())
    same = sum(_gist(reply) == one for (reply, _), one in zip(answers, expected, strict=True))
    delays = np.percentile([delay * 1000 for _, delay in answers], (50, 95, 100))
    rows = [
        ("Calls open at once", most_open),
        ("Same text and confidence as `recognize`", f"{same} of {len(calls)}"),
        ("Delay: median, 95th percentile, worst", ", ".join(f"{one:.0f} ms" for one in delays)),
        ("The server's CPU use", f"{cores:.2f} cores"),
        (
            f"Resident memory then, and after each {len(calls)} of {total:,} more calls",
            ", ".join(f"{one / 1e6:.1f}" for one in memory) + " MB",
        ),
    ]
    return (
        f"## The server\n\nVosk's protocol on loopback, with 10,000 entries and {workers} workers; "
        f"the clients share the machine. Each of {lines} lines makes {CALLS_A_LINE} calls in real "
        "time: a clip from the even lines of `words` and then its line's hiss, in 200 ms messages, "
        "until the answer. The delay runs from when the message that ends the speech was due to be "
        "sent until its answer is read. The later calls are sent as fast as they are answered. "
        "Memory is summed over the server's processes.\n\n" + table(("Measure", "Result"), rows)
    )


def _recognize(choice: tuple[object, ...], calls: list[Samples]) -> list[tuple[str, float]]:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{index}.wav") for index in range(len(calls))]
        for path, audio in zip(paths, calls, strict=True):
            soundfile.write(path, audio, SAMPLE_RATE)
        results = json_lines(offhook("recognize", *choice, "--json", *paths, check=True).stdout)
    return [("[unk]" if r["status"] == "no-match" else r["text"], r["confidence"]) for r in results]


def _gist(reply: dict[str, Any]) -> tuple[str, float]:
    return reply["text"], reply["result"][0]["conf"] if reply["text"] else 0


async def _load(
    url: str, calls: list[Samples], lines: int, block_s: float
) -> tuple[list[Answer], int, float]:
    """Give each call's answer, the most that were open at once, and the seconds it all took."""
    clock, rng = asyncio.get_running_loop().time, random.Random(0)
    answers: dict[int, Answer] = {}
    open_calls = most_open = 0

    async def line(first: int) -> None:
        nonlocal open_calls, most_open
        await asyncio.sleep(rng.uniform(0, block_s))
        for index in range(first, len(calls), lines):
            async with connect(url, proxy=None, compression=None, open_timeout=60) as client:
                open_calls += 1
                most_open = max(most_open, open_calls)
                audio, due = calls[index], clock()
                starts = range(0, len(audio), BLOCK_SAMPLES)
                blocks = [audio[at : at + BLOCK_SAMPLES].tobytes() for at in starts]
                for message in [*blocks, '{"eof" : 1}']:
                    due += block_s
                    await asyncio.sleep(due - clock())
                    await client.send(message)
                    if "text" in (reply := json.loads(await client.recv())):
                        break
                answers[index] = reply, clock() - due
                open_calls -= 1

    started = clock()
    await asyncio.gather(*map(line, range(lines)))
    return [answers[index] for index in range(len(calls))], most_open, clock() - started
