import gc
import json
import sys
import types
from array import array

import numpy as np
import pytest

from offhook.call import HANG_UP, KEYS, NO_INPUT, NO_MATCH, SPEECH, STEP_SAMPLES, Call, Line
from offhook_tools.audio import read_audio
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.evaluation.mixing import speech_span
from offhook_tools.kiosk.prompts import pack_prompts, tones
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts
from tests.support.telephone import (
    PROMPTS,
    Telephone,
    detect_tones,
    echo_path,
    keyed,
    kiosk_of,
    seconds,
)

NAME = "David Thompson"
# The last word alone is an entry too, so an answer whose start was lost would be wrong.
NAMES = [NAME, "Thompson", "Maria Garcia", "Reception", "Patterson"]
BUSY = np.tile(tones({480: 2000, 620: 2000}, 500, 500), 4)


def spoken(name):
    samples = read_audio(EXAMPLES / "demo" / f"{name}.wav")
    span = speech_span(samples)
    return samples[max(span.start - 400, 0) : span.stop + 400]


DAVID, DIGITS = spoken("david-thompson"), spoken("four-one-seven")
QUESTION = read_audio(PROMPTS / "say_name.wav")


@pytest.fixture(scope="module")
def parts(model):
    vocabularies = {
        "names": vocabulary_of_texts(model, NAMES),
        "digits": load_vocabulary(model, grammar="digits:3"),
    }
    return vocabularies, pack_prompts([("question", QUESTION), ("name", DAVID)])


@pytest.fixture
def telephone(model, parts):
    def make(run, **line):
        return Telephone(kiosk_of(model, run, *parts, threshold=0), **line)

    return make


@pytest.fixture
def asking(telephone):
    """A line whose application asks one question, and leaves the answer in `line.answer`."""

    def make(*question, delay_ms=0, **options):
        async def run(call):
            line.answer = None
            line.answer = await call.ask(*question, **options)

        line = telephone(run, delay_ms=delay_ms)
        return line

    return make


@pytest.mark.parametrize("no_input_ms", [1000, 3000])
def test_a_silent_caller_times_out_after_the_prompt(asking, no_input_ms):
    line = asking("question", "names", {"no_input_ms": no_input_ms}).lift().wait(20)
    assert line.answer.status == NO_INPUT
    assert 0 <= line.elapsed - len(QUESTION) / 8000 - no_input_ms / 1000 < 0.7


@pytest.mark.parametrize("early", [0.05, 0.1, 0.2])
def test_a_caller_who_starts_just_before_the_time_out_is_heard(asking, early):
    line = asking([], "names", {"no_input_ms": 2000}).lift()
    assert line.wait(2 - early).send(DAVID).wait(5).answer.text == NAME


def test_speech_that_never_stops_is_no_match(asking):
    line = asking([], "names", {"max_speech_ms": 2000}).lift().send(np.tile(DAVID, 20))
    assert line.answer.status == NO_MATCH
    assert 2 < line.elapsed < 3.2


def test_a_noise_or_a_key_that_never_stops_ends_the_question(asking):
    for sound in (np.random.default_rng(0).normal(0, 3000, seconds(20)), keyed("5", 20_000)):
        line = asking("question", "names", {"no_input_ms": 1000, "max_speech_ms": 3000}, keys=0)
        assert line.lift().wait(0.5).send(sound).answer.status in (NO_INPUT, NO_MATCH)
        assert line.elapsed < 10


def test_the_end_of_speech_timer_is_the_questions(asking):
    soon, late = (
        asking([], "names", {"silence_ms": ms, "incomplete_ms": ms}).lift().send(DAVID).wait(5)
        for ms in (360, 1560)
    )
    assert late.elapsed - soon.elapsed == pytest.approx(1.2, abs=0.13)


def test_a_number_is_one_string_however_it_comes(asking):
    line = asking("question", "digits", keys=3)

    def outcome():
        return line.wait(5).answer.status, line.answer.source, line.answer.value

    line.lift().wait_for_quiet().send(DIGITS)
    assert outcome() == (SPEECH, "speech", "417")
    line.lift(echo_path(12, 40, line.rng)).wait(1).send(keyed("417"))
    assert outcome() == (KEYS, "tones", "417")
    line.lift()
    for key in "417":
        line.wait(0.2).call.press(key)
    assert outcome() == (KEYS, "messages", "417")


@pytest.mark.parametrize("is_message_first", [False, True])
def test_a_key_that_comes_both_ways_counts_once(asking, is_message_first):
    line = asking("question", "names").lift()
    for key in "4417#":
        if is_message_first:
            line.call.press(key)
        line.send(keyed(key))
        if not is_message_first:
            line.call.press(key)
    assert line.wait(1).answer.value == "4417"


def test_keys_end_at_a_wait(asking):
    line = asking("question", "names", {"between_keys_ms": 1000}).lift()
    line.send(keyed("12", off_ms=800)).wait(5)
    assert line.answer.value == "12"
    assert line.elapsed == pytest.approx(1.95, abs=0.1)


@pytest.mark.parametrize("prompt", ["question", []])
@pytest.mark.parametrize(("on_ms", "off_ms"), [(150, 80), (45, 47), (83, 210), (400, 61)])
def test_tones_are_never_words(asking, prompt, on_ms, off_ms):
    line = asking(prompt, "digits", {"no_input_ms": 3000}, keys=0).lift()
    assert (
        line.wait(0.3).send(keyed("1234567890", on_ms, off_ms)).wait(10).answer.status == NO_INPUT
    )


def test_a_held_key_does_not_reach_the_next_question(telephone):
    async def run(call):
        await call.ask([], "digits", keys=1)
        await call.ask("question", "names", {"no_input_ms": 500})

    line = telephone(run).lift().send(keyed("1", 1500)).wait(10)
    assert [answer["status"] for answer in line.answers] == [KEYS, NO_INPUT]


@pytest.mark.parametrize(("loss_db", "delay_ms"), [(200, 0), (25, 0), (12, 0), (18, 240)])
def test_an_answer_stops_the_prompt_and_is_heard_whole(asking, loss_db, delay_ms):
    line = asking("question", "names", delay_ms=delay_ms)
    line.lift(echo_path(loss_db, 60, line.rng)).wait(1).send(DAVID).wait(5)
    assert line.answer.text == NAME
    assert line.played[seconds(0.9) : seconds(1)].any()
    assert not line.played[seconds(1.35) :].any()


def test_barge_in_works_on_a_line_of_digital_silence(asking):
    line = asking("question", "names").lift(hiss=0).wait(1).send(DAVID // 8).wait(5)
    assert line.answer.text == NAME
    assert not line.played[seconds(1.35) :].any()


def test_an_answer_is_heard_whole_wherever_it_meets_the_prompts_end(asking):
    line = asking("question", "names")
    for gap in np.arange(-0.3, 0.5, 0.08):
        line.lift(echo_path(20, 100, line.rng)).wait(len(QUESTION) / 8000 + gap)
        assert line.send(DAVID).wait(5).answer.text == NAME


@pytest.mark.parametrize("delay_ms", [0, 240])
def test_a_prompt_that_names_an_entry_is_not_its_own_answer(asking, delay_ms):
    line = asking(["name", "name"], "names", {"no_input_ms": 500}, delay_ms=delay_ms)
    whole = line.lift().wait(10).played
    for loss_db in (6, 12, 30):
        for late_ms in (0, 75, 150):
            line.lift(echo_path(loss_db, late_ms, line.rng)).wait(10)
            assert line.answer.status == NO_INPUT
            assert np.array_equal(np.trim_zeros(line.played), np.trim_zeros(whole))


@pytest.mark.parametrize("start", [0.1, 0.2, 0.3, 0.45, 0.6, 1.2])
@pytest.mark.parametrize("late_ms", [0, 70, 150])
def test_an_answer_is_heard_through_a_loud_echo_that_is_not_yet_known(asking, start, late_ms):
    line = asking(["name", "question"], "names", delay_ms=80)
    line.lift(echo_path(6, late_ms, line.rng)).wait(start).send(spoken("maria-garcia"))
    assert line.wait(15).answer.text == "Maria Garcia"


def test_somebody_elses_talk_does_not_stop_the_prompt(asking):
    line = asking("question", "names")
    whole = line.lift().wait(len(QUESTION) / 8000).played
    talk = np.resize(DAVID, len(QUESTION)) / 32
    for loss_db in (6, 12, 200):
        assert np.array_equal(line.lift(echo_path(loss_db, 40, line.rng)).send(talk).played, whole)


def test_a_prompt_cut_off_by_a_hang_up_teaches_the_next_call_nothing(asking):
    line = asking("name", "names", {"no_input_ms": 500}, delay_ms=80)
    for cut_at in (0.2, 0.4, 0.6):
        line.lift(echo_path(6, 40, line.rng)).wait(cut_at)
        line.lift(echo_path(6, 40, line.rng)).wait(len(DAVID) / 8000)
        assert line.played[-seconds(0.2) :].any()
        assert line.wait(5).answer.status == NO_INPUT


def test_a_prompt_waits_while_the_line_has_silence_queued(asking):
    line = asking("question", "names")
    whole = line.lift().wait(1).played
    line.is_ahead = True
    assert not line.lift().wait(0.2).played.any()
    line.is_ahead = False
    assert np.array_equal(line.wait(1).played[seconds(0.2) :], whole)


def test_a_gap_in_the_prompt_is_counted_and_spoils_no_answer(asking):
    line = asking("question", "names").lift().wait(1)
    line.call.underrun()
    assert line.wait(0.3).send(DAVID).wait(5).answer.text == NAME
    assert line.call.counters["overruns"] == 1


def test_a_noise_only_pauses_the_prompt(asking):
    line = asking("question", "names", {"no_input_ms": 500})
    whole = line.lift().wait(10).played
    knock = line.rng.normal(0, 8000, 1200) * np.exp(-np.arange(1200) / 300)
    played = line.lift().wait(1).send(knock).wait(10).played
    assert line.answer.status == NO_INPUT
    assert len(played) > len(whole) + seconds(0.5)
    assert np.array_equal(played[played != 0], whole[whole != 0])


@pytest.mark.parametrize("early", [0.05, 0.15, 0.3, 0.45, 0.6])
def test_an_answer_begun_before_its_question_is_heard_whole_or_not_at_all(telephone, early):
    async def run(call):
        await call.say("question")
        await call.ask("question", "names")

    line = telephone(run).lift().wait(len(QUESTION) / 8000 - early).send(DAVID).wait(15)
    assert line.answers[0]["text"] in ((NAME,) if early < 0.2 else (NAME, ""))


@pytest.mark.parametrize("hiss", [0, 8])
def test_an_answer_that_comes_before_the_echo_is_known_is_never_sure_and_wrong(asking, hiss):
    line = asking("question", "names")
    line.call._listener.recognizer.confidence.confirm_below = 0
    for start in (0, 0.1, 0.2, 0.4):
        assert not line.lift(hiss=hiss).wait(start).send(DAVID).wait(15).answer.is_sure
    assert line.lift(hiss=hiss).wait(1.5).send(DAVID).wait(15).answer.is_sure


def test_a_slip_in_the_lines_delay_neither_hides_the_caller_nor_passes_the_echo(asking):
    line = asking("question", "names", {"no_input_ms": 500})
    line.lift().wait(1.5).call.slip()
    assert line.send(DAVID).wait(5).answer.text == NAME
    assert not line.played[seconds(1.85) :].any()
    line.lift(echo_path(10, 20, line.rng), hiss=0).wait(1.5)
    line._path, line._echo = np.pad(line._path, (800, 0)), np.pad(line._echo, (800, 0))
    line.wait(0.1).call.slip()  # as a jitter buffer does, after the silence that it put in
    assert line.wait(10).answer.status == NO_INPUT
    assert line.elapsed < len(QUESTION) / 8000 + 1.3


def test_barge_in_can_be_turned_off(asking):
    line = asking("question", "names", {"no_input_ms": 500}, barge_in=False).lift()
    assert line.wait(0.3).send(DAVID).wait(10).answer.status == NO_INPUT


@pytest.mark.parametrize("sound", [DAVID, keyed("417")], ids=["speech", "tones"])
def test_an_overrun_gives_no_answer_and_is_counted(telephone, sound):
    async def run(call):
        for _ in range(2):
            await call.ask([], "names", keys=3)

    line = telephone(run).lift().wait(0.2)
    line.call.overrun()
    line.send(sound).wait(2.5).send(sound).wait(5)
    spoilt, whole = line.answers
    assert (spoilt["status"], spoilt["text"]) == (NO_MATCH, "")
    assert whole["text"] in (NAME, "417")
    assert line.call.counters["overruns"] == 1


def test_a_hang_up_is_an_answer_and_then_ends_any_application(telephone):
    statuses = []

    async def run(call):
        try:
            while True:
                statuses.append((await call.ask("question", "names")).status)
                await call.dial("4417")
        finally:
            statuses.append("tidied")

    line = telephone(run, dials_by_tone=True).lift().wait(1).send(DAVID[:4000])
    line.call.hang_up()
    assert statuses == [HANG_UP, "tidied"]
    assert not (line.call.is_active or line.switches or line.errors)


def test_a_busy_tone_is_a_hang_up(asking):
    line = asking("question", "names").lift().wait_for_quiet().send(BUSY)
    assert line.answer.status == HANG_UP


@pytest.fixture
def dialling(telephone):
    def make(number):
        async def run(call):
            line.is_through = await call.dial(number, NAME)

        line = telephone(run, dials_by_tone=True, delay_ms=240)
        return line.lift()

    return make


def test_dialling_sends_tones_and_connects(dialling):
    line = dialling("9,(555) 0100#").send(tones({350: 2000, 440: 2000}, 1500)).wait(15)
    assert detect_tones(line.played)[0] == "95550100#"
    assert line.switches == ["seize", ("connect", "9,(555) 0100#", NAME)]
    assert line.is_through


def test_a_busy_number_is_released(dialling):
    line = dialling("4417").wait(2.6).send(BUSY)
    assert (line.switches, line.is_through) == (["seize", "release"], False)


def test_a_slow_busy_tone_that_comes_late_is_heard_out(dialling):
    line = dialling("4417").wait(4.5).send(np.tile(tones({400: 2000}, 750, 750), 4))
    assert (line.switches, line.is_through) == (["seize", "release"], False)


@pytest.mark.parametrize("mishap", ["overrun", "underrun", "hang_up"])
def test_a_mishap_while_dialling_connects_nobody(dialling, mishap):
    line = dialling("4417").wait(1.5)
    getattr(line.call, mishap)()
    assert (line.wait(10).switches, line.is_through) == (["seize", "release"], False)


@pytest.mark.parametrize("number", ["", "+44 20", "sales"])
def test_a_number_that_has_no_tones_is_not_half_dialled(dialling, number):
    line = dialling(number).wait(10)
    assert isinstance(line.errors[0], ValueError)
    assert not line.switches


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda call: call.say("absent"), "no prompt named 'absent'"),
        (lambda call: call.ask([], "absent"), "no list or grammar named 'absent'"),
        (lambda call: call.ask([], "names", {"no_imput_ms": 1}), "no_imput_ms"),
        (lambda call: types.coroutine(lambda: (yield "a future"))(), "only its call"),
        (lambda call: 1 // 0, "zero"),
    ],
)
def test_an_applications_error_is_reported_and_the_next_caller_served(telephone, fault, words):
    faults = [fault]

    async def run(call):
        if faults:
            await faults.pop()(call)
        await call.ask([], "names")

    line = telephone(run).lift().wait(1)
    assert words in str(line.errors[0])
    assert (line.call.is_active, line.call.counters["errors"]) == (False, 1)
    assert line.lift().send(DAVID).wait(5).answers[0]["text"] == NAME


def test_a_secret_stays_out_of_the_log(asking):
    line = asking([], "names", keys=4, secret=True).lift().send(keyed("7391")).wait(1)
    assert line.answer.value == "7391"
    assert "7391" not in json.dumps(line.events)


def test_counters_wrap_before_they_leave_small_integers(asking):
    line = asking([], "names")
    line.call.counters["calls"] = 2**30 - 2
    assert [line.lift().call.counters["calls"] for _ in range(3)] == [2**30 - 1, 0, 1]


def test_lines_that_share_a_kiosk_do_not_disturb_each_other(model, parts):
    async def run(call):
        await call.ask([], "names")

    kiosk = kiosk_of(model, run, *parts, threshold=0)
    lines = [Telephone(kiosk).lift() for _ in range(2)]
    sounds = [np.pad(sound, (0, seconds(4))) for sound in (DAVID, spoken("patterson"))]
    for start in range(0, seconds(4), STEP_SAMPLES):
        for line, sound in zip(lines, sounds, strict=True):
            line.send(sound[start : start + STEP_SAMPLES])
    assert [line.answers[0]["text"] for line in lines] == [NAME, "Patterson"]


def steps_of(sound):
    padded = np.pad(sound, (0, -len(sound) % STEP_SAMPLES)).astype(np.int16)
    return [array("h", step.tobytes()) for step in padded.reshape(-1, STEP_SAMPLES)]


def objects_in_use():
    gc.collect()
    return sys.getallocatedblocks()


def test_names_and_digits_alternate_1000_times_and_then_an_hour_passes(model, parts):
    turns = [("names", steps_of(DAVID), NAME), ("digits", steps_of(DIGITS), "417")]
    quiet = steps_of(np.random.default_rng(0).normal(0, 8, seconds(1)))
    right = answered = 0

    async def run(call):
        nonlocal right, answered
        while True:
            vocabulary, _, wanted = turns[answered % 2]
            answer = await call.ask([], vocabulary, {"no_input_ms": 0, "incomplete_ms": 360})
            right += wanted in (answer.text, answer.value)
            answered += 1

    call = Call(kiosk_of(model, run, *parts, threshold=0), Line())

    def play(steps):
        for step in steps:
            call.heard[:] = step
            call.step()

    call.begin()
    for turn in range(1001):
        if turn == 20:
            before = objects_in_use()
        if turn == 1000:
            play(step for _ in range(3600) for step in quiet)
        play(turns[turn % 2][1])
        play(step for step in quiet * 2 if answered == turn)
    assert right == answered == 1001
    assert objects_in_use() - before < 100


ON_THE_BOARD = """
import emulator, gc, json, time
from offhook.buffers import copy16
from offhook.call import Call, Kiosk, Line
from offhook.model import Model
from offhook.storage import open_blob

async def run(call):
    await call.ask("question", "names")
    await call.ask([], "names")

class Queued(Line):
    delay_ms = 240
    def log(self, event):
        texts.append(event.get("text"))

texts, config = [], {"settings": {"names": {"threshold": 0}}, "options": {}}
model = Model(open_blob("model"))
kiosk = Kiosk(model, run, {"names": open_blob("names")}, open_blob("prompts"), config)
call, audio = Call(kiosk, Queued()), emulator.exchange()

def play(first, stop):
    gc.collect()
    before, start = gc.mem_alloc(), time.ticks_cpu()
    for step in range(first, stop):
        copy16(call.heard, 0, audio, step * 160, 160)
        call.step()
    return time.ticks_diff(time.ticks_cpu(), start), gc.mem_alloc() - before

call.begin()
play(0, 250)  # the first call lays out its objects' attributes
call.begin()
play(0, 25)
prompting = play(25, 75)
answering = play(75, 125)
play(125, 250)
call._listener._catch_up = lambda: None  # so that only the runtime is counted
print(json.dumps([texts, prompting, answering, play(250, 300)]))
"""


def test_on_the_board_a_step_allocates_nothing_and_keeps_to_its_budget(model, parts):
    vocabularies, prompts = parts
    audio = np.random.default_rng(0).normal(0, 8, seconds(8))
    audio[seconds(0.3) :][: seconds(1.7)] += QUESTION[: seconds(1.7)] / 6
    for start in (1.6, 5):
        audio[seconds(start) :][: len(DAVID)] += DAVID
    names = bytes(vocabularies["names"].blob.data)
    flash = make_flash({"model": model.board_file, "names": names, "prompts": prompts})
    run = run_script(ON_THE_BOARD, flash, exchange=audio.astype("<i2").tobytes())
    texts, prompting, answering, listening = json.loads(run.output)
    assert texts.count(NAME) == 2
    assert prompting[1] == answering[1] == listening[1] == 0
    assert prompting[0] < 28_000_000  # instructions in a second, with the echo canceller
    assert listening[0] < 5_000_000
