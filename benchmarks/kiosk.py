"""The attendant with 10,000 people, barge-in and DTMF, held to a Pico 2's limits."""

import csv
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import table
from benchmarks.recordings import recordings
from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import estimate, fitting_release, kilobytes
from offhook_tools.boards.image import file_system
from offhook_tools.boards.release import chosen_kiosk
from offhook_tools.emulator.rehearsal import STAND_IN_HEAP_BYTES, Caller, Rehearsal, rehearse
from offhook_tools.vocabulary.source import Source
from tests.support.telephone import keyed

FIRST_EXTENSION = 40_000


class BigKiosk:
    def __init__(self, speech: Path, quick: bool) -> None:
        self.data = recordings(speech, quick)
        self.board, self.model = load_board("pico2"), self.data.model
        with TemporaryDirectory() as folder, open(Path(folder, "names.csv"), "w") as file:
            texts = enumerate(self.data.directory.texts)
            rows = [(*text.split(" ", 1), FIRST_EXTENSION + row) for row, text in texts]
            csv.writer(file).writerows([("First name", "Surname", "Extension"), *rows])
            file.flush()
            kiosk = chosen_kiosk(self.model, Source(Path(file.name)))
        release = fitting_release(self.board, self.model, kiosk)
        self.estimate = estimate(self.board, self.model, kiosk, release)
        self.image = file_system(self.board, release)

    def callers(self, count: int) -> Caller:
        """In turn: one waits, one talks over the prompt, one keys, and one must spell."""
        yes = next(audio for clip, audio in self._takes("commands") if clip.text == "yes")
        spelled = self._takes("spelled")[0][1]
        unlisted = next(self.data.directory.takes(1, is_listed=False))[1]
        keys, script = keyed(f"{FIRST_EXTENSION + 7}#").astype("int16"), Caller()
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
                script.answer(unlisted).answer(unlisted).answer(spelled).answer(keys).answer(yes)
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
    short, long = (
        rehearse(kiosk.image, kiosk.model, Caller().wait(wait_ms)).end for wait_ms in (100, 600_000)
    )
    passed_ms, slept_ms = (long[name] - short[name] for name in ("audio_ms", "slept_ms"))
    rows = [
        ("Calls, and how the run ended", f"{health['calls']}; {end['event']}", ""),
        ("Load in the busiest second", f"{end['busiest_percent']}%", ""),
        ("Load while listening", f"{end['listening_percent']}%", "100%"),
        ("The same, as `offhook boards` estimates it", f"{fit.load:.0%}", ""),
        ("Time awake on hook", f"{1 - slept_ms / passed_ms:.1%}", "2%"),
        ("Longest backlog", f"{health['longest_backlog_ms']} ms", f"{board.wiring.buffer_ms} ms"),
        ("Samples lost; overruns", f"{end['lost_samples']}; {health['overruns']}", "0"),
        ("Errors, such as running out of heap", health["errors"], "0"),
        (
            "Heap between calls, with code and audio buffers",
            f"{kilobytes(max(heaps(run)))} KB",
            f"{board.processor.heap_kb} KB",
        ),
        ("Most heap, as `offhook boards` estimates it", f"{kilobytes(fit.heap_bytes)} KB", ""),
        ("Flash", f"{kilobytes(fit.flash_bytes)} KB", f"{board.storage.size_kb:,} KB"),
    ]
    return (
        "## The kiosk on a Pico 2's budget\n\n"
        "The Pico 2 image of the attendant, with 10,000 people, barge-in, spelling and DTMF, "
        "booted on the emulator in a 384 KB heap. Callers are recordings through a simulated line, "
        "and the prompt echoes 24 dB down. Time is instructions at two cycles each at 150 MHz, "
        "plus the flash reads and an allowance for the I2S driver. A busy second borrows from the "
        "input buffer, so the test of real time is the backlog. No physical board was used.\n\n"
        + table(["", "Measured", "Limit"], rows)
    )
