"""The host's speed through each interface, beside PocketSphinx."""

import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from benchmarks import table
from benchmarks.peer import Peer
from benchmarks.recordings import DIGIT_WORDS
from offhook_tools import Recognizer
from offhook_tools.audio import SAMPLE_RATE, read_audio
from offhook_tools.evaluation.player import read_clips
from tests.support.demo_clips import offhook, quiet
from tests.support.server_process import Server, say

FEW_CLIPS, MANY_CLIPS = 10, 200
PAUSE_S = 2
WIDE_RATE = 48_000


def measure(speech: Path, quick: bool) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        sections = [
            _throughput(speech, Path(scratch), quick),
            _search(speech, Path(scratch), quick),
        ]
    return "\n\n".join(["## Speed on the host", *sections])


def _throughput(speech: Path, scratch: Path, quick: bool) -> str:
    source = speech / "test/lists/10000.txt"
    tasks = [
        (
            "10,000 entries",
            "words",
            ("--list", source),
            Recognizer(source),
            Peer.of_list(speech, source.read_text("utf-8").splitlines()),
        ),
        (
            "Digits",
            "numbers",
            ("--grammar", "digits"),
            Recognizer(grammar="digits"),
            Peer.of_loop(speech, [*DIGIT_WORDS, "oh"]),
        ),
    ]
    header, columns, starts = ["Interface"], [], []
    for name, manifest, choice, recognizer, peer in tasks:
        paths = [
            clip.audio_filepath for clip in read_clips(speech / f"test/{manifest}.jsonl", "even")
        ]
        runs = [_run(*choice, paths[0]) for _ in range(2 if quick else 8)][1:]
        starts.append(
            (name, *(f"{statistics.median(one):.2f} s" for one in zip(*runs, strict=True)))
        )
        with Server(*choice, "--vosk", 0, "--workers", 1) as server:
            for count in (FEW_CLIPS,) if quick else (FEW_CLIPS, MANY_CLIPS):
                header.append(f"{name}, {len(paths[:count])} clips")
                columns.append(_costs(paths[:count], choice, recognizer, peer, server, scratch))
    rows = [
        [interface, *(_beside(column[interface], column["PocketSphinx"]) for column in columns)]
        for interface in columns[0]
    ]
    return (
        "CPU time for each second of audio, and in brackets PocketSphinx's over it, on the same "
        "even lines of `words` and `numbers` in the same run. PocketSphinx has its 8 kHz model, is "
        "called from Python on whole clips, and is not charged for loading. The command line is "
        "charged for everything from start to exit, and the server for all its processes, with a "
        f"connection for each clip and 200 ms messages. The recording is the clips, {PAUSE_S} s "
        "apart, and is charged to their length alone.\n\n"
        + table(header, rows)
        + "\n\n`offhook recognize` on one clip, from start to exit, after the first run (the "
        "median). The list is given as its text.\n\n"
        + table(("Task", "Wall clock", "CPU time"), starts)
    )


def _costs(
    paths: list[Path],
    choice: tuple[object, ...],
    recognizer: Recognizer,
    peer: Peer,
    server: Server,
    scratch: Path,
) -> dict[str, float]:
    clips = [read_audio(path) for path in paths]
    wide = [resample_poly(clip / 32768, WIDE_RATE, SAMPLE_RATE) for clip in clips]
    recording = np.concatenate([part for clip in clips for part in (clip, quiet(PAUSE_S))])
    soundfile.write(scratch / "recording.wav", recording, SAMPLE_RATE)

    def stream(clip: np.ndarray) -> None:
        line = recognizer.stream()
        for at in range(0, len(clip), SAMPLE_RATE // 50):
            line.feed(clip[at : at + SAMPLE_RATE // 50])
        line.finish()

    def call(clip: np.ndarray) -> None:
        with server.connect() as client:
            say(client, clip)

    seconds = {
        "PocketSphinx": _cpu(peer.decode, clips),
        "Python, arrays": _cpu(recognizer.recognize, clips),
        "Python, files": _cpu(recognizer.recognize, paths),
        "Python, a stream of 20 ms pieces": _cpu(stream, clips),
        "Python, arrays at 48 kHz": _cpu(lambda clip: recognizer.recognize(clip, WIDE_RATE), wide),
        "Command line": _run(*choice, *paths)[1],
        "Command line, one recording": _run(*choice, "--continuous", scratch / "recording.wav")[1],
        "Vosk server": _cpu(call, clips, server.cpu_seconds),
    }
    return {name: cpu * SAMPLE_RATE / sum(map(len, clips)) for name, cpu in seconds.items()}


def _search(speech: Path, scratch: Path, quick: bool) -> str:
    rng = random.Random(0)
    firsts, lasts = (
        (speech / f"wordlists/{name}.txt").read_text("utf-8").splitlines()[:count]
        for name, count in (("first_names", 1000), ("surnames", 5000))
    )
    pairs = rng.sample(range(len(firsts) * len(lasts)), 100_000)
    names = [f"{firsts[pair % len(firsts)]} {lasts[pair // len(firsts)]}" for pair in pairs]
    clips = []
    for name in names[: 4 if quick else 40]:
        subprocess.run(["flite", "-voice", "rms", "-t", name, "-o", scratch / "a.wav"], check=True)
        clips.append(read_audio(scratch / "a.wav"))
    sizes = (1, 1000, 10_000) if quick else (1, 10_000, 100_000)
    recognizers = [Recognizer(names[:size]) for size in sizes]
    rounds = [[_cpu(one.recognize, clips) / len(clips) for one in recognizers] for _ in range(7)]
    base, small, large = np.min(rounds, axis=0)
    rows = [
        (f"{size:,}", f"{cost * 1000:.2f} ms", f"{(cost - base) * 1000:.2f} ms")
        for size, cost in zip(sizes[1:], (small, large), strict=True)
    ]
    rows.append(("Ratio", f"{large / small:.2f}", f"{(large - base) / (small - base):.2f}"))
    return (
        'A larger directory: CPU time for one synthetic name (flite), among "First Last" names '
        "drawn from the 1,000 commonest first names and 5,000 surnames of the US Census. The "
        "search's part is what a list of one name does not cost.\n\n"
        + table(("Names", "One answer", "The search's part"), rows)
    )


def _beside(cost: float, peer_cost: float) -> str:
    return f"{cost * 1000:.1f} ms" + ("" if cost == peer_cost else f" ({peer_cost / cost:.1f} x)")


def _cpu(work: Callable, items: list, clock: Callable[[], float] = time.process_time) -> float:
    work(items[0])  # whatever is loaded on first use
    before = clock()
    for item in items:
        work(item)
    return clock() - before


def _run(*arguments: object) -> tuple[float, float]:
    """The wall-clock and CPU seconds of `offhook recognize`."""
    used, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    offhook("recognize", "--json", *arguments, check=True)
    elapsed = time.perf_counter() - started
    return elapsed, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(used[:2])
