"""A Pico 2 image's own bytes on the emulator, with stand-ins for the peripherals alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
from littlefs import UserContext

from offhook.board.boot import MOST_FAILURES, STATE, WIRING
from offhook_tools.audio import read_audio
from offhook_tools.boards.config import load_board
from offhook_tools.boards.fit import estimate
from offhook_tools.boards.image import ImageDisk, file_system
from offhook_tools.boards.release import chosen_kiosk, make_release, microphone_kiosk
from offhook_tools.boards.update import Update
from offhook_tools.emulator.rehearsal import STAND_IN_HEAP_BYTES, Caller, emulated_board, rehearse
from offhook_tools.evaluation.mixing import speech_span
from offhook_tools.kiosk.file import load_kiosk
from offhook_tools.resources import EXAMPLES
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts
from offhook_tools.vocabulary.source import Source
from tests.support.demo_clips import offhook
from tests.support.telephone import PROMPTS, detect_tones, keyed

PICO2 = load_board("pico2")
DEMO = EXAMPLES / "demo"
NAME, YES = read_audio(DEMO / "david-thompson.wav"), read_audio(DEMO / "yes.wav")
KEY = keyed("1")


@pytest.fixture(scope="module")
def listed(model):
    return chosen_kiosk(model, Source(DEMO / "names.txt"))


@pytest.fixture
def release_of(model, listed, tmp_path):
    """The demo list with an application of the test's own."""

    def make(source, board=PICO2):
        (tmp_path / "app.py").write_text(source)
        return make_release(board, model, replace(listed, application=tmp_path / "app.py"))

    return make


def state_of(flash):
    return json.loads(ImageDisk(UserContext(buffer=bytearray(flash))).read(STATE))


def updated(image, release):
    flash = UserContext(buffer=bytearray(image))
    Update(ImageDisk(flash), release).run()
    return bytes(flash.buffer)


def test_the_directory_kiosk_serves_call_after_call_through_the_ticks_wrap(model, tmp_path):
    example = load_kiosk(EXAMPLES / "kiosk" / "kiosk.toml", model)
    texts = (DEMO / "names.txt").read_text().splitlines()
    lines = [f"{text} | value={4416 + row}" for row, text in enumerate(texts)]
    (tmp_path / "names.txt").write_text("\n".join(lines))
    names = load_vocabulary(model, tmp_path / "names.txt")
    for settings in example.config["settings"].values():
        settings["threshold"] = 0
    kiosk = replace(example, vocabularies=example.vocabularies | {"names": bytes(names.blob.data)})
    release = make_release(PICO2, model, kiosk)
    caller = Caller().lift().await_sound().wait(2000).say(NAME).answer(YES)
    caller.await_sound(3000).await_quiet(4500).hang_up().repeat_until(30)
    run = rehearse(file_system(PICO2, release), model, caller, clock_ms=(1 << 30) - 7000)

    calls = len(run.all("begin"))
    assert calls >= 2
    assert [(one["number"], one["connected"]) for one in run.all("dial")] == [
        ("4417", True)
    ] * calls
    assert detect_tones(run.played)[0] == "4417" * calls
    seize, relay = PICO2.wiring.seize, PICO2.wiring.relay
    switched = [(one["pin"], one["level"]) for one in run.all("pin")]
    assert switched == [(seize, 1), (relay, 1), (relay, 0), (seize, 0)] * calls

    health = run.all("health")
    assert (run.end["event"], run.end["lost_samples"], health[-1]["overruns"]) == ("end", 0, 0)
    assert health[-1]["heap_bytes"] <= health[1]["heap_bytes"] + 256
    assert abs(health[-1]["uptime_s"] - run.end["audio_ms"] // 1000) <= 4
    heap_bytes = health[-1]["heap_bytes"] - STAND_IN_HEAP_BYTES
    assert 0 < estimate(PICO2, model, kiosk, release).heap_bytes - heap_bytes < 24_000


@pytest.mark.parametrize(
    ("names", "grammar", "clip"),
    [(DEMO / "names.txt", None, "david-thompson"), (None, "digits", "ten-digits")],
)
def test_the_estimated_load_is_the_emulators_or_a_little_more(model, names, grammar, clip):
    kiosk = chosen_kiosk(model, Source(names, grammar))
    release = make_release(PICO2, model, kiosk)
    caller = Caller().lift().answer(read_audio(DEMO / f"{clip}.wav")).await_sound(3000)
    measured = rehearse(file_system(PICO2, release), model, caller).end["listening_percent"]
    assert 0 <= 100 * estimate(PICO2, model, kiosk, release).load - measured <= 20


def test_errors_wraps_and_a_handset_left_off_leave_the_next_caller_served(model, release_of):
    application = """
async def run(call):
    if call.counters["errors"] == 0:
        call.counters["calls"] = call._line.uptime_s = (1 << 30) - 1
        call.show("x" * 600)
        1 / 0
    await call.dial("7")
"""
    board = PICO2.model_copy(
        update={"wiring": PICO2.wiring.model_copy(update={"longest_call_s": 3})}
    )
    caller = Caller().lift().wait(5000).hang_up().lift().wait(12_000)
    run = rehearse(file_system(board, release_of(application, board)), model, caller)
    events = [one["event"] for one in run.events if one["event"] not in ("pin", "health")]
    assert events == "boot begin show error end begin dial end time-out end".split()
    assert run.all("show")[0]["text"] == "x" * 600
    assert 'File "app.py", line 6' in run.all("error")[0]["traceback"]
    assert [one["level"] for one in run.all("pin")] == [1, 1, 0, 0]
    assert 0 < run.all("time-out")[0]["uptime_s"] < 20
    assert run.end["network_runs"] == 0


STALLING = """
import machine, time
async def run(call):
    step, steps = call._line.step, [0]
    def stalling():
        steps[0] += 1
        time.sleep_ms(%d if steps[0] == 75 else 0)
        step()
    call._line.step = stalling
    await call.ask("beep", "entries", {"threshold": 0})
    await call.say(["beep", "pause", "pause"])
    call.show(str((machine._running[1]._next - machine._caller.now()) // 8))
"""


@pytest.mark.parametrize(("stall_ms", "is_lost"), [(400, False), (620, True), (3000, True)])
def test_an_overrun_is_inferred_and_gives_no_answer(model, release_of, stall_ms, is_lost):
    caller = Caller().lift().answer(NAME).wait(12_000 if is_lost else 3000).hang_up()
    run = rehearse(file_system(PICO2, release_of(STALLING % stall_ms)), model, caller)
    assert (run.end["lost_samples"] > 0) == is_lost
    assert run.all("health")[-1]["overruns"] == is_lost
    assert [one["text"] for one in run.all("answer")] == ["" if is_lost else "David Thompson"]
    queued_ms = int(run.all("show")[0]["text"])
    assert abs(queued_ms - PICO2.wiring.lead_ms) <= 42  # two steps, and two clocks' rounding


@pytest.mark.parametrize(
    ("statement", "ending"),
    [
        ("open('log', 'w').write('hello')", "flash written while I2S runs"),
        ("__import__('time').sleep(9)", "watchdog"),
    ],
)
def test_the_stand_ins_object(model, release_of, statement, ending):
    image = file_system(PICO2, release_of(f"async def run(call):\n    {statement}\n"))
    assert rehearse(image, model, Caller().lift().wait(1000)).end["event"] == ending


def test_on_hook_the_converters_stop_and_the_first_word_is_still_heard(model, release_of):
    application = """
import machine
assert not any(machine._running)
async def run(call):
    await call.ask([], "entries", {"threshold": 0})
"""
    word = NAME[speech_span(NAME).start :]
    caller = Caller()
    for _ in range(2):
        caller.wait(5000).lift().wait(80).say(word).wait(2000).hang_up()
    image = file_system(PICO2, release_of(application))
    assert [one["text"] for one in rehearse(image, model, caller).all("answer")] == [
        "David Thompson"
    ] * 2
    bouncing = Caller().lift().hang_up()
    short, long = (rehearse(image, model, bouncing.wait(ms)) for ms in (100, 20_000))
    assert not long.all("begin")
    passed_ms, slept_ms = (long.end[name] - short.end[name] for name in ("audio_ms", "slept_ms"))
    assert 0.98 * passed_ms < slept_ms < passed_ms
    assert long.end["converters_running"] == 0


def test_the_echo_keeps_its_delay_from_one_question_to_the_next(model, release_of):
    application = """
async def run(call):
    call.slip = lambda: call.show("slip")
    for _ in range(3):
        await call.ask("beep", "entries", {"threshold": 0})
"""
    caller = Caller().lift().answer(NAME).answer(NAME).answer(NAME).wait(2000).hang_up()
    run = rehearse(file_system(PICO2, release_of(application)), model, caller)
    assert [one["text"] for one in run.all("answer")] == ["David Thompson"] * 3
    assert not run.all("show")
    sounding = np.flatnonzero(run.played)
    starts = sounding[np.diff(sounding, prepend=-8000) > 4000]
    assert len(starts) == 3
    assert len(set(starts % 160)) == 1


ASKING = "async def run(call):\n    await call.ask('beep', 'entries', keys=1)\n"


def test_the_released_main_and_wiring_start_this_firmware(model, release_of):
    """As they do part of the way through an update."""
    new = release_of(ASKING)
    wiring = json.loads(new.files[WIRING]) | {"buffer_ms": 400, "lead_ms": 240}
    del wiring["busy_cadences"]
    main = (PROMPTS.parents[1] / "board-main-1.txt").read_bytes()
    mixed = replace(new, boot=main, files=new.files | {WIRING: json.dumps(wiring).encode()})
    run = rehearse(file_system(PICO2, mixed), model, Caller().lift().answer(KEY).hang_up())
    assert run.all("answer")[0]["value"] == "1"


def test_the_largest_answers_fit_the_heap_that_was_estimated(model, tmp_path):
    names = ["Henderson", "Anderson", "Sanderson", "Hendrickson"] * 40
    lines = [f"{name}{'.' * 200} | value={row:0250}" for row, name in enumerate(names)]
    (tmp_path / "names.txt").write_text("\n".join(lines))
    kiosk = microphone_kiosk(model, Source(tmp_path / "names.txt"))
    kiosk.config["settings"]["entries"] |= {"n_best": 50, "threshold": 0}
    release = make_release(PICO2, model, kiosk)
    speech = read_audio(DEMO / "henderson.wav")
    caller = Caller().lift().answer(speech).answer(speech).wait(3000).hang_up()
    heap_bytes = estimate(PICO2, model, kiosk, release).heap_bytes
    run = rehearse(file_system(PICO2, release), model, caller, heap_bytes=heap_bytes)
    assert not run.all("error")
    assert [one.get("choices") for one in run.all("answer")[:2]] == [40, 40]


def test_a_boot_loop_falls_back(model, release_of):
    good = release_of(ASKING)
    flash = updated(file_system(PICO2, good), release_of("import absent\n" + ASKING))
    for _ in range(MOST_FAILURES):
        run = rehearse(flash, model, Caller(), after_watchdog=True)
        assert "absent" in run.all("error")[0]["error"]
        assert run.end["event"] == "watchdog"
        flash = run.flash
    run = rehearse(flash, model, Caller().lift().answer(KEY).hang_up(), after_watchdog=True)
    assert run.all("boot")[0]["release"] == good.listing.name
    assert run.all("answer")[0]["value"] == "1"


def test_an_update_that_fails_every_caller_is_given_up(model, release_of):
    flash = updated(file_system(PICO2, release_of(ASKING)), release_of(ASKING + "    1 / 0\n"))
    for failures in range(MOST_FAILURES):
        caller = Caller().lift().answer(KEY).hang_up().wait(500)
        run = rehearse(flash, model, caller, after_watchdog=failures > 0)
        assert (len(run.all("error")), run.end["event"]) == (1, "reset")
        flash = run.flash
        assert state_of(flash)["failures"] == failures + 1
    assert rehearse(flash, model, Caller(), after_watchdog=True).all("boot")[0]["rejected"]


def test_an_update_that_serves_a_caller_is_kept(model, listed, release_of):
    example = load_kiosk(EXAMPLES / "kiosk" / "kiosk.toml", model)  # the fullest heap
    new = make_release(PICO2, model, example)
    caller = Caller().lift().await_sound().wait(1500).say(keyed("4107#")).wait(300).hang_up()
    run = rehearse(updated(file_system(PICO2, release_of(ASKING)), new), model, caller.wait(500))
    assert (run.all("error"), run.end["event"]) == ([], "end")
    assert state_of(run.flash)["good"] == new.listing.name
    run = rehearse(run.flash, model, caller, after_watchdog=True)
    assert run.all("boot")[0]["release"] == new.listing.name
    assert (run.all("answer")[0]["value"], run.end["event"]) == ("4107", "end")


def test_the_converters_restart_call_after_call_in_the_least_heap(model):
    kiosk = load_kiosk(EXAMPLES / "kiosk" / "kiosk.toml", model)
    release = make_release(PICO2, model, kiosk)
    caller = Caller()
    for _ in range(12):
        caller.lift().wait(300).hang_up()
    heap_bytes = estimate(PICO2, model, kiosk, release).heap_bytes
    run = rehearse(file_system(PICO2, release), model, caller, heap_bytes=heap_bytes)
    assert (len(run.all("begin")), run.all("error"), run.end["event"]) == (12, [], "end")


def test_flash_rehearses_on_a_blank_emulated_board():
    done = offhook("flash", "--board", "emulator", "--grammar", "digits")
    assert done.returncode == 0, done.stderr
    assert "self-test passed" in done.stderr


def test_flash_sends_a_new_list_and_refuses_a_truncated_one(model, listed, tmp_path):
    def flash(path):
        options = "--board", "emulator", "--port", board.port, "--list", path
        return offhook("flash", *options)

    packed = bytes(vocabulary_of_texts(model, ["Maria Garcia", "Sales"]).blob.data)
    (tmp_path / "new.bin").write_bytes(packed)
    (tmp_path / "cut.bin").write_bytes(packed[:-100])
    old = make_release(load_board("emulator"), model, listed)
    with emulated_board(model, file_system(PICO2, old)) as board:
        done = flash(tmp_path / "new.bin")
        assert "sending vocabulary/entries (8 KB)\nself-test passed: real-time load" in done.stderr
        assert done.returncode == 0
        refused = flash(tmp_path / "cut.bin")
        assert (refused.returncode, "cut.bin: damaged" in refused.stderr) == (1, True)
        content = board.memory.flash()
    run = rehearse(
        content, model, Caller().lift().answer(read_audio(DEMO / "maria-garcia.wav")).wait(1500)
    )
    assert run.all("boot")[0]["release"] in done.stderr
    assert run.all("boot")[0]["release"] != old.listing.name
    assert run.all("answer")[0]["source"] == "speech"
