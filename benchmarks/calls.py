"""Barge-in over a prompt's echo, and the keypad's tones."""

from itertools import product
from pathlib import Path

import numpy as np

import offhook_tools  # noqa: F401 (installs the stand-in that the firmware imports)
from benchmarks import table
from offhook.call import STEP_MS
from offhook.call.tones import KEYPAD
from offhook_tools.audio import SAMPLE_RATE, read_audio
from offhook_tools.boards.config import load_board
from offhook_tools.evaluation.mixing import gain, speech_span
from offhook_tools.evaluation.places import active_level
from offhook_tools.kiosk.prompts import pack_prompts
from offhook_tools.manifest import read_manifest
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary import load_vocabulary
from tests.support.telephone import (
    PROMPTS,
    Telephone,
    detect_tones,
    echo_path,
    keyed,
    kiosk_of,
    seconds,
)

TEST_SETS = "words commands digits numbers orders sentences".split()
SHIPPED = "say_name say_extension yes_or_no no_match".split()
SPEECH_RMS = 2000  # of prompts and callers alike: -24 dB of full scale
BOARD_DELAY_MS = load_board("pico2").wiring.lead_ms
TALKER_DB = 30


def measure(speech: Path, quick: bool) -> str:
    bench = Bench(speech, quick)
    return "\n\n".join(
        [
            "## Barge-in",
            "The line is simulated: the prompt comes back through the telephone band and a random "
            "filter, 0 to 150 ms late, over hiss. Half the prompts are synthetic "
            "ones and half are recorded `sentences`. Each trial is the first prompt of a call, "
            "with nothing known of the echo. A barge-in is false if the prompt so much as pauses, "
            "or anything but `no-input` comes back before the prompt's end. The talker is other "
            f"`sentences`, end to end, {TALKER_DB} dB under the prompt and a caller.",
            bench.false_barge_ins(20 if quick else 300),
            "Answers are from the even lines of `words`, among 10,000 entries, as loud as the "
            "prompt and begun 0.3 to 1.5 s into it. A no-match counts as wrong. Every row has a "
            f"board's output queue of {BOARD_DELAY_MS} ms, and the same hiss. The prompt's stop is "
            "timed from the word's start to silence in the earpiece.",
            bench.answers_over_prompt(10 if quick else None),
            "## Keypad tones",
            "Synthetic tones of 40 ms with 40 ms gaps, at random offsets, peaks from -32 to -10 dB "
            "of full scale, and hiss 30 dB down.",
            keypad(speech, quick),
        ]
    )


def levelled(samples):
    loud = samples[speech_span(samples)].astype(float)
    return np.clip(samples * (SPEECH_RMS / np.sqrt(np.mean(loud**2))), -32768, 32767)


def read_clip(clip):
    return read_audio(clip.audio_filepath, clip.offset, clip.duration)


class Bench:
    def __init__(self, speech, quick, lines=slice(1, None, 2)):
        model, test = ModelFolder(), speech / "test"
        sentences = [one for one in read_manifest(test / "sentences.jsonl") if one.duration > 3]
        sounds = [read_clip(clip)[: seconds(4)] for clip in sentences[lines][::3][:16]]
        shipped = [read_audio(PROMPTS / f"{name}.wav") for name in SHIPPED]
        sounds += [np.concatenate(pair) for pair in product(shipped, shipped)]
        self.prompts = [levelled(sound).astype(np.int16) for sound in sounds]
        packed = pack_prompts((str(index), sound) for index, sound in enumerate(self.prompts))
        entries = load_vocabulary(model, test / "lists" / ("1200.txt" if quick else "10000.txt"))
        kiosk = kiosk_of(model, self.run, {"entries": entries}, packed, no_input_ms=1500)
        self.line = Telephone(kiosk, delay_ms=BOARD_DELAY_MS)
        others = map(read_clip, sentences[lines][1::3])
        self.talk = np.concatenate([sound / active_level(sound) for sound in others])
        self.words = read_manifest(test / "words.jsonl")[lines]

    async def run(self, call):
        self.answer = None
        self.answer = await call.ask(self.prompt, "entries")

    def lift(self, rng, loss_db):
        """With no `loss_db` there is no prompt."""
        index = rng.integers(len(self.prompts))
        self.prompt = [] if loss_db is None else str(index)
        echo = echo_path(loss_db or 0, rng.uniform(0, 150), rng)
        return self.line.lift(echo, rng.uniform(5, 35)), self.prompts[index]

    def false_barge_ins(self, trials):
        rows = [
            [f"{least} to {most} dB"]
            + [f"{self.false(trials, least, most, level)} of {trials}" for level in (0, 1)]
            for least, most in ((6, 12), (12, 20), (20, 30))
        ]
        return table(["Echo is down by", "False barge-ins", "With the talker"], rows)

    def false(self, trials, least_db, most_db, has_talker):
        rng, false = np.random.default_rng(least_db), 0
        for _ in range(trials):
            line, prompt = self.lift(rng, rng.uniform(least_db, most_db))
            talk = self.talk[rng.integers(len(self.talk) - len(prompt)) :][: len(prompt)]
            line.send(talk * has_talker * SPEECH_RMS * gain(-TALKER_DB))
            # What the talker says after the prompt is the recogniser's to ignore.
            is_answered = self.answer if has_talker else line.wait(12).answers[0]["source"]
            played = line.played[: len(prompt)].astype(int)
            is_whole = len(played) == len(prompt) and np.abs(played - prompt).max() <= 1024
            false += bool(is_answered or not is_whole)
        return false

    def answers_over_prompt(self, count):
        clips = self.words[:: len(self.words) // count][:count] if count else self.words
        words = [(clip.text, levelled(read_clip(clip))) for clip in clips]
        rows = [["No prompt", self.wrong(words, None)[0], ""]]
        rows += [[f"{loss_db} dB", *self.wrong(words, loss_db)] for loss_db in (30, 20, 12, 6)]
        header = "Echo is down by", f"Wrong of {len(words)}", "Prompt stops: median, 90% by"
        return table(header, rows)

    def wrong(self, words, loss_db):
        rng, wrong, stops_ms = np.random.default_rng(2), 0, []
        for text, sound in words:
            line, _ = self.lift(rng, loss_db)
            lead = speech_span(sound).start / SAMPLE_RATE
            line.wait(max(rng.uniform(0.3, 1.5) + BOARD_DELAY_MS / 1000 - lead, 0))
            began = line.elapsed + lead
            line.send(sound).wait(12)
            wrong += self.answer.text != text
            stopped = len(np.trim_zeros(line.played, "b")) / SAMPLE_RATE
            stops_ms.append(1000 * (stopped - began) + BOARD_DELAY_MS + STEP_MS)
        median, most = np.percentile(stops_ms, (50, 90))
        return f"{wrong / len(words):.1%}", f"{median:.0f}, {most:.0f} ms"


def keypad(speech, quick):
    rng, rows = np.random.default_rng(3), []
    for error, name in ((0.015, "1.5% off frequency"), (0.035, "3.5% off, which is no key")):
        sent = heard = 0
        for low, high, twist in product((-error, error), (-error, error), (-4, 0, 4)):
            for key in KEYPAD * (1 if quick else 5):
                peak = 32768 * 10 ** (rng.uniform(-32, -14) / 20)
                sound = keyed(key * 2, 40, 40, peak, twist, low, high)
                sound = np.pad(sound, (rng.integers(160), 0))
                keys, _ = detect_tones(sound + rng.normal(0, peak / 32, len(sound)))
                sent += 2
                heard += len(keys) if keys in (key, key * 2) else 0
        rows.append([f"Keys heard: {name}, up to 4 dB of twist", f"{heard:,} of {sent:,}"])
    clips = [one for name in TEST_SETS for one in read_manifest(speech / "test" / f"{name}.jsonl")]
    false_keys = false_busy = samples = 0
    for sound in map(read_clip, clips[:: 30 if quick else 1]):
        keys, is_busy = detect_tones(sound)
        false_keys, false_busy = false_keys + len(keys), false_busy + is_busy
        samples += len(sound)
    minutes = samples / SAMPLE_RATE / 60
    rows.append([f"False keys in the test speech, {minutes:.0f} minutes", str(false_keys)])
    rows.append(["False busy tones in it", str(false_busy)])
    return table(["Measure", "Result"], rows)
