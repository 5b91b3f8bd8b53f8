"""AudioSocket and FastAGI, against peers that behave as Asterisk does, and worse."""

import asyncio
import shlex
import socket
import struct
from contextlib import asynccontextmanager, suppress
from functools import partial
from io import BytesIO
from uuid import UUID, uuid4

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import signal

from offhook_tools import Recognizer
from offhook_tools.audio import read_audio
from offhook_tools.kiosk.prompts import pack_prompts
from offhook_tools.resources import EXAMPLES
from offhook_tools.serve import agi, audiosocket, handover
from offhook_tools.serve.audiosocket import Kind, message
from offhook_tools.serve.handover import Handover
from offhook_tools.serve.linear import CodingWatch
from offhook_tools.vocabulary import vocabulary_of_texts
from tests.support.demo_clips import clip
from tests.support.server_process import HeldUplink
from tests.support.telephone import kiosk_of

CALL = UUID("6f9619ff-8b86-d011-b42d-00cf4fc964ff")
HELLO = message(Kind.UUID, CALL.bytes)
DAVID = read_audio(EXAMPLES / "demo" / "david-thompson.wav")
PATIENCE_S = 60
quick = settings(
    max_examples=50,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture(scope="module")
def names(model):
    return {"names": vocabulary_of_texts(model, ["David Thompson", "Reception"])}


@pytest.fixture
def exchange(model, names):
    return Exchange(model, names)


@asynccontextmanager
async def connected(handler):
    """Leaving waits for the handler, which must end without an exception."""
    (ours, theirs), open_ = socket.socketpair(), asyncio.open_connection
    serving = asyncio.create_task(handler(*await open_(sock=theirs)))
    reader, writer = await open_(sock=ours)
    async with asyncio.timeout(PATIENCE_S):
        try:
            yield reader, writer
        finally:
            writer.close()
            await serving


class Exchange:
    def __init__(self, model, names):
        self.timers, self.number = {"no_input_ms": 30_000}, "4426"
        self.kiosk = kiosk_of(model, self.run, names, pack_prompts([]), threshold=0)
        self.uplink = HeldUplink()
        self.events, self.handovers = self.uplink.events, self.uplink.handovers

    async def run(self, call):
        answer = await call.ask("beep", "names", self.timers, keys=4)
        if answer.text:
            await call.dial(answer.value or self.number, answer.text)

    async def call(self, *messages, hangs_up=False):
        """Send messages, or wait for a number of replies; give the replies' payloads."""
        handler = partial(
            audiosocket.serve_call, kiosk=self.kiosk, uplink=self.uplink, records=True
        )
        replies = []

        async def receive():
            kind, length = struct.unpack(">BH", await reader.readexactly(3))
            assert (kind, length) in ((Kind.AUDIO, 320), (Kind.LEAVE, 0))
            replies.append(await reader.readexactly(length))
            return length

        async with connected(handler) as (reader, writer):
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                for one in messages:
                    if isinstance(one, bytes):
                        writer.write(one)
                    else:
                        for _ in range(one):
                            await receive()
                if hangs_up:
                    writer.write_eof()
                while await receive():
                    pass
        return replies

    async def ask(self, request, reply=b"200 result=1\n"):
        """Give the commands that the server sends."""
        commands = []
        async with connected(partial(agi.serve_agi, handovers=self.handovers)) as ends:
            reader, writer = ends
            with suppress(ConnectionError):
                writer.write(request)
                if not request.endswith(b"\n\n"):
                    writer.write_eof()
                while line := await reader.readline():
                    commands.append(line)
                    if request.endswith(b"\n\n"):
                        writer.write(reply)
        return commands

    def variables(self, call=CALL):
        request = f"agi_network: yes\nagi_callerid: unknown\nagi_arg_1: {call}\n\n".encode()
        commands = [shlex.split(line.decode()) for line in asyncio.run(self.ask(request))]
        assert all(command[:2] == ["SET", "VARIABLE"] for command in commands)
        return {name.removeprefix("OFFHOOK_"): value for _, _, name, value in commands}

    def logged(self, field):
        return [event[field] for event in self.events if field in event]


def audio(samples, size=320, kind=Kind.AUDIO):
    data = samples.astype("<i2").tobytes()
    return [message(kind, data[at : at + size]) for at in range(0, len(data), size)]


@pytest.mark.parametrize("size", [320, 4001])
def test_a_spoken_name_is_handed_over_once_by_its_uuid(exchange, size):
    replies = asyncio.run(exchange.call(HELLO, *audio(np.pad(DAVID, (4800, 8000)), size)))
    assert any(b"".join(replies)) and replies[-1] == b""
    assert exchange.variables(uuid4()) == {"TEXT": "", "NUMBER": ""}
    assert exchange.variables() == {"TEXT": "David Thompson", "NUMBER": "4426"}
    assert exchange.variables() == {"TEXT": "", "NUMBER": ""}


def test_audio_that_is_late_is_waited_for(exchange, monkeypatch):
    heard, step = [], audiosocket.Call.step
    monkeypatch.setattr(audiosocket, "_HICCUP_STEPS", 10_000)  # however slow this machine is
    monkeypatch.setattr(
        audiosocket.Call, "step", lambda call: (heard.append(call.heard[0]), step(call))
    )
    first, second = np.repeat(np.arange(1, 21), 160).reshape(2, -1)
    exchange.kiosk.run = lambda call: call.ask([], "names")
    asyncio.run(exchange.call(HELLO, *audio(first), 20, *audio(second), 20, hangs_up=True))
    assert np.trim_zeros(heard)[:12] == list(range(1, 13))


def test_keys_come_as_messages(exchange):
    keys = [message(Kind.KEY, key.encode()) for key in "44x17"]
    asyncio.run(exchange.call(HELLO, *audio(np.zeros(480)), 5, message(0x7E, b"new"), *keys))
    assert exchange.logged("source") == ["messages"]
    assert exchange.variables()["NUMBER"] == "4417"


def test_a_client_that_sends_no_audio_is_paced_and_timed_out_by_the_clock(exchange):
    exchange.timers = {"no_input_ms": 240}
    exchange.handovers.put(CALL, Handover("1", "an earlier call with this UUID"))

    async def timed():
        began = asyncio.get_running_loop().time()
        return await exchange.call(HELLO), asyncio.get_running_loop().time() - began

    replies, elapsed = asyncio.run(timed())
    assert exchange.logged("status") == ["no-input"]
    assert len(replies) * 0.02 <= elapsed + 0.1  # never faster than a telephone plays them
    assert exchange.variables()["NUMBER"] == ""


@pytest.mark.parametrize(
    ("limit", "sent", "words"),
    [
        ("GREETING_S", b"", None),
        ("IDLE_S", HELLO, "nothing came"),
        ("LONGEST_CALL_S", HELLO, "passed its limit"),
    ],
)
def test_every_wait_has_a_limit(exchange, monkeypatch, limit, sent, words):
    monkeypatch.setattr(audiosocket, limit, 0.05)
    exchange.timers = {"no_input_ms": 0}
    replies = asyncio.run(exchange.call(sent))
    assert words in exchange.logged("error")[0] if words else not replies


@pytest.mark.parametrize("ending", [b"", message(Kind.LEAVE), message(Kind.ERROR, b"\1")])
def test_a_hang_up_reaches_the_application(exchange, ending):
    asyncio.run(exchange.call(HELLO, *audio(np.zeros(480)), 3, ending, hangs_up=not ending))
    assert exchange.logged("status") == ["hang-up"]


@pytest.mark.parametrize("sent", [message(Kind.AUDIO, bytes(320)), b"GET / HTTP/1.1\r\n\r\n"])
def test_a_client_of_another_protocol_is_told_of_in_the_log(exchange, sent):
    asyncio.run(exchange.call(sent))
    assert "UUID" in exchange.logged("error")[0]


@pytest.mark.parametrize(("kind", "rate"), [(0x12, 16_000), (0x15, 44_100)])
def test_other_rates_are_resampled(exchange, kind, rate):
    wide = signal.resample_poly(np.pad(DAVID, (4800, 8000)).astype(float), rate, 8000)
    asyncio.run(exchange.call(HELLO, *audio(wide, rate // 25, kind)))
    assert exchange.variables() == {"TEXT": "David Thompson", "NUMBER": "4426"}
    assert not exchange.logged("error")


@pytest.mark.parametrize("coding", ["ULAW", "ALAW", "FLOAT"])
def test_another_coding_is_named_once(exchange, coding):
    soundfile.write(file := BytesIO(), DAVID[2000:8000] / 32768, 8000, coding, format="RAW")
    frames = audio(np.frombuffer(file.getvalue(), "<i2"), 160)
    asyncio.run(exchange.call(HELLO, *frames, 3, hangs_up=True))
    (error,) = exchange.logged("error")
    assert "not 16-bit linear PCM" in error and "µ-law" in error


@pytest.mark.parametrize("gain", [1, 4, 30])
def test_loud_speech_is_not_taken_for_another_coding(gain):
    loud = np.clip(DAVID * (gain * 32767 / abs(DAVID).max()), -32768, 32767).astype("<i2")
    assert CodingWatch().problem(loud.tobytes()) == ""


def test_an_answer_is_recorded_but_a_secret_or_keyed_one_is_not(exchange, model):
    async def run(call):
        await call.ask("beep", "names")
        await call.ask("beep", "names", keys=1)
        await call.ask("beep", "names", secret=True)

    exchange.kiosk.run = run
    secret, spoken = np.pad(DAVID, (4800, 12000)), np.pad(clip("reception"), (4800, 12000))
    script = [*audio(spoken), len(spoken) // 160, message(Kind.KEY, b"1"), 5, *audio(secret)]
    asyncio.run(exchange.call(HELLO, *script))
    assert exchange.logged("source") == ["speech", "messages", "speech"]
    (kept,) = exchange.uplink.recordings
    assert (kept.fields["heard"], kept.fields["speaker"]) == ("Reception", str(CALL))
    assert "text" not in kept.fields
    heard = Recognizer(["David Thompson", "Reception"], model=model).recognize_all(kept.audio)
    assert [one.text for one in heard] == ["Reception"]


@pytest.mark.parametrize("number", ["outside,900,1", "1&PJSIP/900", "1@trunk", "${X}", "1\n2"])
def test_a_value_that_a_dialplan_would_split_is_not_handed_over(exchange, number):
    async def run(call):
        await call.dial(number)

    exchange.kiosk.run = run
    asyncio.run(exchange.call(HELLO, *audio(np.zeros(160))))
    assert "safely" in exchange.logged("error")[0]
    assert exchange.variables()["NUMBER"] == ""


messages = st.builds(message, st.sampled_from([*Kind, 0x11, 0x42]), st.binary(max_size=400))


@quick
@given(st.booleans(), st.lists(messages | st.binary(max_size=9), max_size=6))
def test_damaged_messages_end_only_their_call(exchange, has_hello, sent):
    exchange.events.clear()
    asyncio.run(exchange.call(HELLO * has_hello, *sent, hangs_up=True))
    kinds = exchange.logged("event")
    assert kinds.count("begin") == kinds.count("end") >= has_hello
    assert "dial" not in kinds


@quick
@given(st.text(st.sampled_from('"\\\n\r\0 \u2028é$') | st.characters(codec="utf-8"), max_size=30))
def test_an_entrys_text_stays_one_argument(exchange, text):
    exchange.handovers.put(CALL, Handover("12", text + '"\nEXEC System reboot'))
    shown = "".join(one if one.isprintable() else " " for one in text)
    assert exchange.variables() == {"TEXT": shown + '" EXEC System reboot', "NUMBER": "12"}


@pytest.mark.parametrize("letter", ["\\", "😀"])
def test_a_long_text_fits_asterisks_buffer(exchange, letter):
    exchange.handovers.put(CALL, Handover("12", letter * 5000))
    commands = asyncio.run(exchange.ask(f"agi_arg_1: {CALL}\n\n".encode()))
    assert [len(command) < 2048 for command in commands] == [True, True]


@pytest.mark.parametrize("reply", [b"HANGUP\n", b"511 Command Not Permitted\n", b"520-Usage\nx\n"])
def test_a_refusal_ends_the_request(exchange, reply):
    assert len(asyncio.run(exchange.ask(b"agi_network: yes\n\n", reply))) == 1


def test_an_agi_client_that_stalls_or_rambles_is_dropped(exchange, monkeypatch):
    for request in (b"x" * 100_000 + b"\n\n", b"a: b\n" * 300 + b"\n"):
        assert asyncio.run(exchange.ask(request)) == []
    monkeypatch.setattr(agi, "PATIENCE_S", 0.05)
    assert len(asyncio.run(exchange.ask(b"agi_network: yes\n\n", b""))) <= 1


@quick
@given(st.lists(st.binary(max_size=40) | st.sampled_from([b"agi_arg_1: ", b"\n"]), max_size=8))
def test_a_damaged_request_learns_nothing(exchange, parts):
    exchange.handovers.put(CALL, Handover("12", "Sales"))
    commands = asyncio.run(exchange.ask(b"".join(parts)))
    assert all(command.endswith(b' ""\n') for command in commands)


def test_handovers_are_bounded_and_expire(exchange, monkeypatch):
    monkeypatch.setattr(handover, "MOST_HANDOVERS", 3)
    calls, table = [uuid4() for _ in range(5)], exchange.handovers
    for call in calls:
        table.put(call, Handover("12"))
    assert [table.take(call).number for call in calls] == ["", "", "12", "12", "12"]
    monkeypatch.setattr(handover, "KEEP_S", 0)
    table.put(CALL, Handover("12"))
    assert table.take(CALL) == Handover()
