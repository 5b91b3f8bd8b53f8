"""Runs the voice on the emulated board, and counts what it costs."""

import json
from typing import NamedTuple

import numpy as np

from offhook_tools.audio import Samples
from offhook_tools.emulator import make_flash, run_script

MOST_STEPS = 1500
SCRIPT = f"""
import emulator, gc, json, time
from offhook.buffers import copy16, int16s, int32s
from offhook.storage import open_blob
from offhook.voice.diphones import Diphones
from offhook.voice.speaker import Speaker

def main():
    speaker = Speaker(Diphones(open_blob("voice")), 160)
    step, out, costs, count = int16s(160), emulator.exchange(), int32s({MOST_STEPS}), 0
    speaker.start(open("saying", "rb").read())
    gc.collect()
    used = gc.mem_alloc()
    while not speaker.is_done():
        before = time.ticks_cpu()
        speaker.fill(step, 160)
        costs[count] = time.ticks_diff(time.ticks_cpu(), before)
        copy16(out, 160 * count, step, 0, 160)
        count += 1
    used = gc.mem_alloc() - used
    print(json.dumps([used, list(costs[:count])]))

main()
"""


class Spoken(NamedTuple):
    samples: Samples
    busiest_second: int  # in instructions
    allocated_bytes: int


def speak_on_board(voice: bytes, saying: bytes) -> Spoken:
    flash = make_flash({"voice": voice, "saying": saying})
    run = run_script(SCRIPT, flash, bytes(320 * MOST_STEPS), timeout_s=60)
    allocated, costs = json.loads(run.output)
    samples = np.frombuffer(run.exchange, np.int16)[: 160 * len(costs)]
    return Spoken(samples, int(np.convolve(costs, np.ones(50, int)).max()), allocated)
