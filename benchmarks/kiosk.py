"""The example kiosk with 10,000 names, barge-in and DTMF, held to a Pico 2's limits."""

import csv
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.recordings import recordings
from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import estimate, fitting_release, kilobytes
from offhook_tools.boards.image import file_system
from offhook_tools.emulator.rehearsal import STAND_IN_HEAP_BYTES, Caller, Rehearsal, rehearse
from offhook_tools.kiosk.file import load_kiosk
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary
from tests.support.telephone import keyed


class BigKiosk:
    def __init__(self, speech: Path, quick: bool) -> None:
        self.data = recordings(speech, quick)
        self.board, self.model = load_board("pico2"), self.data.model
        with TemporaryDirectory() as folder, open(Path(folder, "names.csv"), "w") as file:
            rows = [(text, 40_000 + row) for row, text in enumerate(self.data.directory.texts)]
            csv.writer(file).writerows([("name", "extension"), *rows])
            file.flush()
            names = bytes(load_vocabulary(self.model, Path(file.name)).blob.data)
        example = load_kiosk(EXAMPLES / "kiosk" / "kiosk.toml", self.model)
        kiosk = replace(example, vocabularies=example.vocabularies | {"names": names})
        release = fitting_release(self.board, self.model, kiosk)
        self.estimate = estimate(self.board, self.model, kiosk, release)
        self.image = file_system(self.board, release)

    def callers(self, count: int) -> Caller:
        """In turn: one who waits, one who talks over the prompt, one who keys, one who is lost."""
        yes = next(audio for clip, audio in self._takes("commands") if clip.text == "yes")
        number = next(audio for clip, audio in self._takes("numbers") if clip.text.count(" ") == 3)
        unlisted = next(self.data.directory.takes(1, is_listed=False))[1]
        keys, script = keyed("4107").astype("int16"), Caller()
        for call, (_, name) in zip(
            range(count), self.data.directory.takes(count, True), strict=False
        ):
            script.lift()
            if call % 4 == 0:
                script.answer(name).answer(yes)
            elif call % 4 == 1:
                script.await_sound().wait(2000).say(name).answer(yes)
            elif call % 4 == 2:
                script.await_sound().wait(2000).say(keys).await_sound()
            else:
                script.answer(unlisted).answer(unlisted).answer(number).answer(yes)
            script.await_quiet(5000).wait(2000).hang_up().wait(1500)
        return script

    def _takes(self, name: str) -> list:
        return recordings(self.data.speech, False).takes(name, "even")


@cache
def big_kiosk(speech: Path, quick: bool) -> BigKiosk:
    return BigKiosk(speech, quick)


def heaps(run: Rehearsal) -> list[int]:
    """The kiosk's own heap after each call."""
    by_call = {event["calls"]: event["heap_bytes"] for event in run.all("health") if event["calls"]}
    return [heap_bytes - STAND_IN_HEAP_BYTES for heap_bytes in by_call.values()]


def measure(speech: Path, quick: bool) -> str:
    kiosk = big_kiosk(speech, quick)
    run = rehearse(kiosk.image, kiosk.model, kiosk.callers(2 if quick else 12))
    health, end, fit, board = run.all("health")[-1], run.end, kiosk.estimate, kiosk.board
    rows = [
        ("Calls, and how the run ended", f"{health['calls']}; {end['event']}", ""),
        ("Load in the busiest second", f"{end['busiest_percent']}%", ""),
        ("Load while listening", f"{end['listening_percent']}%", "100%"),
        ("The same, as `offhook boards` estimates it", f"{fit.load:.0%}", ""),
        ("Longest backlog", f"{health['longest_backlog_ms']} ms", f"{board.wiring.buffer_ms} ms"),
        ("Samples lost; overruns", f"{end['lost_samples']}; {health['overruns']}", "0"),
        ("Errors, such as running out of heap", health["errors"], "0"),
        (
            "Heap between calls, with code and audio buffers",
            f"{kilobytes(max(heaps(run)))} KB",
            f"{board.processor.heap_kb} KB",
        ),
        ("Flash", f"{kilobytes(fit.flash_bytes)} KB", f"{board.storage.size_kb:,} KB"),
    ]
    return (
        "## The kiosk on a Pico 2's budget\n\n"
        "The Pico 2 image of the example kiosk, with 10,000 two-word names, barge-in and DTMF, "
        "booted on the emulator in a 256 KB heap. Callers are recordings through a simulated line, "
        "and the prompt echoes 24 dB down. Time is instructions at two cycles each at 150 MHz, "
        "plus the flash reads and an allowance for the I2S driver. A busy second borrows from the "
        "input buffer, so the test of real time is the backlog. No physical board was used.\n\n"
        + table(["", "Measured", "Limit"], rows)
    )
