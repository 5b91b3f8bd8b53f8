"""Vosk's protocol, against one worker's service on a loopback socket in this process."""

import asyncio
import dataclasses
import http.client
import json
import socket
import threading
import time
from contextlib import contextmanager, suppress
from io import BytesIO

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.sync.client import connect

from offhook_tools import Alternative, Recognizer, Result
from offhook_tools.serve import replies, vosk
from offhook_tools.serve.catalogue import Recipe
from offhook_tools.serve.phrases import compile_phrases
from offhook_tools.vocabulary.source import Source
from tests.support.demo_clips import NAMES, clip, quiet
from tests.support.server_process import PATIENCE_S, HeldUplink, exchange, say

WORD = np.concatenate([clip("henderson"), quiet(1.5)])
HANDSHAKE = (  # in the order of Asterisk's
    b"GET / HTTP/1.1\r\nSec-WebSocket-Version: 13\r\nUpgrade: websocket\r\n"
    b"Connection: Upgrade\r\nHost: localhost\r\nSec-WebSocket-Key: b2ZmaG9va29mZmhvb2shIQ==\r\n"
    b"Sec-WebSocket-Protocol: ws\r\n\r\n"
)
properties = settings(max_examples=100, derandomize=True, deadline=None, database=None)


class Service:
    def __init__(self, model, catalogue):
        self.faults = []
        self.uplink = HeldUplink()
        self._service = vosk.VoskServer(model, catalogue, self.uplink)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = self.listener.getsockname()

    async def handle(self, reader, writer):
        try:
            await self._service.serve(reader, writer)
        except Exception as error:
            self.faults.append(error)
        finally:
            writer.close()

    def connect(self, path="", **options):
        return connect("ws://{}:{}{}".format(*self.address, path), proxy=None, **options)

    def last_error(self):
        return [event["error"] for event in self.uplink.events if "error" in event][-1]

    def send_raw(self, data):
        """Send, stop sending, and give all that comes back."""
        answer = b""
        with socket.create_connection(self.address, PATIENCE_S) as raw, suppress(ConnectionError):
            raw.sendall(data)
            with suppress(OSError):
                raw.shutdown(socket.SHUT_WR)
            while piece := raw.recv(1 << 16):
                answer += piece
        return answer


@contextmanager
def serving(model, catalogue):
    service, loop = Service(model, catalogue), asyncio.new_event_loop()
    stop = asyncio.Event()

    async def run():
        async with await asyncio.start_server(service.handle, sock=service.listener):
            await stop.wait()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    thread = threading.Thread(target=loop.run_until_complete, args=[run()], daemon=True)
    thread.start()
    try:
        yield service
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(PATIENCE_S)
        loop.close()
    assert service.faults == []


@pytest.fixture(scope="module")
def catalogue(model):
    return Recipe(model, Source(NAMES), origins=("https://pbx.example",)).compile()


@pytest.fixture(scope="module")
def service(model, catalogue):
    with serving(model, catalogue) as running:
        yield running


def configure(client, **config):
    client.send(json.dumps({"config": config}))


def closing_of(client):
    with pytest.raises(ConnectionClosed) as caught:
        client.recv(PATIENCE_S)
    return caught.value.rcvd


@pytest.mark.parametrize("block_bytes", [321, 3200, 1 << 20])
def test_answers_are_those_of_recognize(service, model, block_bytes):
    late = np.concatenate([quiet(7), WORD])
    expected = Recognizer(NAMES, model=model).recognize(late)
    word = {"conf": expected.confidence, "start": expected.start, "end": expected.end}
    verdict = {"status": "match", "sure": expected.sure}
    with service.connect() as client:
        assert say(client, late, block_bytes) == [
            {"text": "Henderson", "result": [{**word, "word": "Henderson"}], **verdict},
            {"text": ""},
        ]
        with pytest.raises(ConnectionClosedOK):
            client.recv(PATIENCE_S)


def test_a_call_that_is_dropped_leaves_nothing_for_the_next(service):
    def reply():
        with service.connect() as client:
            return say(client, WORD // 20)

    first = reply()
    with service.connect() as client:
        exchange(client, (clip("reception")[:5000] * 4).tobytes())
    assert reply() == first


def test_reset_answers_and_goes_on_and_no_match_is_unk(service):
    with service.connect() as client:
        configure(client, words=False, model="ignored")
        assert say(client, clip("umbrella"), ending='{"reset" : 1}') == [
            {"text": "[unk]", "status": "no-match", "sure": False}
        ]
        (reply,) = say(client, clip("reception"), ending='{"eof":1}')
        assert reply["text"] == "Reception" and "result" not in reply


def test_two_answers_in_one_message_are_both_given(service):
    audio = np.concatenate([WORD, clip("reception"), quiet(1.5)])
    with service.connect() as client:
        reply = exchange(client, audio.tobytes())
    assert reply["text"] == "Henderson Reception" and len(reply["result"]) == 2


def test_another_rate_with_alternatives(service):
    wide = signal.resample_poly(WORD.astype(float), 2, 1).astype(np.int16)
    with service.connect() as client:
        configure(client, sample_rate=16000.0)
        configure(client, max_alternatives=2)
        first, last = (reply["alternatives"] for reply in say(client, wide))
    assert first[0]["text"] == "Henderson" and len(first) <= 2
    assert all(0 <= one["confidence"] <= first[0]["confidence"] for one in first)
    assert [one["text"] for one in last] == [""]


def test_a_phrase_list_replaces_the_list_for_one_call(service):
    with service.connect() as client, service.connect() as other:
        configure(client, phrase_list=["umbrella", "raincoat", "[unk]"])
        assert say(client, clip("umbrella"))[0]["text"] == "umbrella"
        assert say(other, clip("umbrella"))[0]["text"] == "[unk]"


@pytest.mark.parametrize(
    "phrases",
    [
        ["zero one two three four five", "six seven eight nine"],
        ["one", "", "four", " ", "seven", "-", "nine [unk]"],
    ],
)
def test_a_phrase_list_is_heard_as_any_sequence_of_its_words(service, phrases):
    with service.connect() as client:
        configure(client, phrase_list=phrases)
        assert say(client, clip("four-one-seven"))[0]["text"] == "four one seven"


def test_doubt_over_a_word_keeps_a_sequence_but_not_a_lone_phrase(model):
    phrases = asyncio.run(compile_phrases(model, ("one", "nine")))

    def settled(*heard):
        alternatives = tuple(Alternative(text, "", confidence) for text, confidence in heard)
        result = phrases.settled(Result("no-match", "", "", 0.5, alternatives, {}, 0, 1, 1, {}))
        assert not result.sure
        return result.text

    assert settled(("one one nine", 0.5), ("one nine", 0.45)) == "one one nine"
    assert settled(("one one nine", 0.2), ("one nine", 0.1)) == ""
    assert settled(("one", 0.5), ("nine", 0.45)) == ""


@pytest.mark.parametrize(
    ("other", "text"), [("Maria Garcia", "Maria Garcia"), ("Maria García", "[unk]")]
)
def test_namesakes_give_choices_and_no_value(model, tmp_path, other, text):
    source = tmp_path / "a.csv"
    source.write_text(f"Name,Ext\nMaria Garcia,1\n{other},2\nSales,3\n", "utf-8")
    with serving(model, Recipe(model, Source(source)).compile()) as both, both.connect() as client:
        (reply,) = say(client, clip("maria-garcia"))
    assert (reply["text"], reply["status"], reply["sure"]) == (text, "ambiguous", False)
    assert "value" not in reply and {one["value"] for one in reply["choices"]} == {"1", "2"}


@pytest.mark.parametrize(
    ("opening", "cause"),
    [(b"\x1aE\xdf\xa3\x9fB", "WebM"), (b"OggS\0\2", "Ogg"), (b"ID3\4\0", "MP3")],
)
def test_compressed_audio_is_refused_by_name(service, opening, cause):
    with service.connect() as client:
        client.send(opening + bytes(100))
        assert f"the audio is {cause}" in closing_of(client).reason
    assert f"the audio is {cause}" in service.last_error()


def test_a_wav_header_is_heard_past_unless_it_tells_of_another_rate(service):
    for rate, errors in ((8000, []), (16000, ["the audio is a WAV at 16000 Hz: set sample_rate"])):
        soundfile.write(file := BytesIO(), WORD, rate, format="WAV")
        service.uplink.events.clear()
        with service.connect() as client:
            assert exchange(client, file.getvalue())["text"] == "Henderson"
        assert [event["error"] for event in service.uplink.events if "error" in event] == errors


def test_answers_are_recorded_and_logged_unless_they_may_be_secret(model, catalogue):
    digits = Recipe(model, Source(grammar="digits"), records=True).compile()
    with serving(model, digits) as service, service.connect() as client:
        assert say(client, clip("four-one-seven"))[0]["value"] == "417"
    assert service.uplink.recordings == [] and "seven" not in str(service.uplink.events)
    names = dataclasses.replace(catalogue, records=True)
    with serving(model, names) as service, service.connect() as client:
        configure(client, secret=True)
        assert say(client, clip("reception"), ending='{"reset": 1}')[0]["text"] == "Reception"
        configure(client, secret=False)
        say(client, np.concatenate([quiet(3), WORD]))
    (kept,) = service.uplink.recordings
    assert Recognizer(NAMES, model=model).recognize(kept.audio).text == kept.fields["heard"]
    assert kept.fields["heard"] == "Henderson" and len(kept.audio) < WORD.nbytes + 8000
    assert "Reception" not in str(service.uplink.events[0])


def test_a_grammar_gives_its_value(model):
    catalogue = Recipe(model, Source(grammar="digits")).compile()
    with serving(model, catalogue) as digits, digits.connect() as client:
        (reply,) = say(client, clip("four-one-seven"))
    assert (reply["text"], reply["value"]) == ("four one seven", "417")


def test_a_path_names_one_of_a_kiosks_vocabularies(model, catalogue):
    digits = Recipe(model, Source(grammar="digits")).compile()
    both = dataclasses.replace(
        catalogue,
        vocabularies={"names": catalogue.vocabularies[""], "digits": digits.vocabularies[""]},
        settings={"names": {"between_keys_ms": 900}, "digits": {"threshold": 0}},
    )
    with serving(model, both) as kiosk:
        with kiosk.connect() as names, kiosk.connect("/digits") as numbers:
            assert say(names, WORD)[0]["text"] == "Henderson"
            assert say(numbers, clip("four-one-seven"))[0]["value"] == "417"
        with pytest.raises(InvalidStatus, match="404"):
            kiosk.connect("/nothing")


@properties
@given(st.text('"\\ apartil\n\x1b', min_size=1) | st.just("partial"))
def test_entry_text_stays_text_and_does_not_mislead_freeswitch(text):
    encoded = replies.encode({"text": text})
    assert json.loads(encoded) == {"text": text}
    assert b'""' not in encoded and b'"partial"' not in encoded


def test_asterisks_handshake_gets_its_subprotocol_and_no_extension(service):
    answer = service.send_raw(HANDSHAKE + Frame(Opcode.BINARY, bytes(3200)).serialize(mask=True))
    assert answer.startswith(b"HTTP/1.1 101") and b"Sec-WebSocket-Protocol: ws\r\n" in answer
    assert b"Extensions" not in answer and b'"partial" : ""' in answer


@pytest.mark.parametrize(("subprotocols", "heard"), [(["ws"], ""), (None, "Henderson")])
def test_asterisks_next_question_starts_afresh(service, monkeypatch, subprotocols, heard):
    monkeypatch.setattr(vosk, "QUESTION_GAP_S", 0.05)
    with service.connect(subprotocols=subprotocols) as client:
        assert exchange(client, clip("henderson").tobytes()) == {"partial": ""}
        time.sleep(0.5)
        assert exchange(client, quiet(2).tobytes()).get("text", "") == heard


def test_fragments_and_pings(service):
    with service.connect() as client:
        assert client.ping().wait(PATIENCE_S)
        audio = WORD.tobytes()
        assert exchange(client, [audio[:999], audio[999:]])["text"] == "Henderson"


def test_only_allowed_web_pages_may_connect(service):
    for origin in ("https://pbx.example", "http://{}:{}".format(*service.address)):
        with service.connect(origin=origin) as client:
            assert exchange(client, b"") == {"partial": ""}
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "http://["):
        with pytest.raises(InvalidStatus, match="403"):
            service.connect(origin=origin)
    renamed = HANDSHAKE.replace(b"localhost", b"other.example\r\nOrigin: http://other.example")
    assert service.send_raw(renamed).startswith(b"HTTP/1.1 403")
    assert "refused the Origin 'https://other.example'" in str(service.uplink.events)


def test_a_load_balancer_can_check_health(service):
    checker = http.client.HTTPConnection(*service.address)
    checker.request("GET", "/health")
    assert checker.getresponse().status == 200
    checker.close()


@pytest.mark.parametrize(
    ("message", "code", "cause"),
    [
        ("hello", 1008, "Invalid JSON"),
        ("{}", 1008, "config, eof or reset"),
        ("[" * 60_000, 1008, "Invalid JSON"),
        (" " * 70_000, 1008, "bytes at most"),
        ('{"config": {"sample_rate": NaN}}', 1008, "sample_rate"),
        ('{"config": {"sample_rate": 1}}', 1008, "sample_rate"),
        (json.dumps({"config": {"phrase_list": ["a"] * 1001}}), 1008, "phrase_list"),
        (bytes((1 << 20) + 1), 1009, "limit"),
    ],
    ids=range(8),
)
def test_a_bad_message_closes_its_call_with_the_cause(service, message, code, cause):
    with service.connect() as client:
        with suppress(ConnectionClosed):
            client.send(message)
        closing = closing_of(client)
    assert closing.code == code and cause in closing.reason


def test_a_client_that_sends_no_audio_is_timed_out(model, catalogue):
    with (
        serving(model, dataclasses.replace(catalogue, idle_s=1)) as impatient,
        socket.create_connection(impatient.address, PATIENCE_S) as mute,
    ):
        with impatient.connect() as client, pytest.raises(ConnectionClosed, match="no audio"):
            for _ in range(300):  # messages without audio do not count
                exchange(client, b"")
                time.sleep(0.1)
        assert mute.recv(1) == b""


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
CONFIGS = st.dictionaries(st.sampled_from(list(vosk.Config.model_fields)), VALUES, max_size=2)
COMMANDS = st.dictionaries(
    st.sampled_from(["config", "eof", "reset"]), CONFIGS | VALUES, max_size=2
)


@properties
@given(st.lists(COMMANDS.map(json.dumps) | st.binary() | st.text(), max_size=4))
def test_any_messages_end_in_a_reply_or_a_reason(service, messages):
    with service.connect() as client, pytest.raises(ConnectionClosed) as caught:
        with suppress(ConnectionClosed):
            for message in [*messages, '{"eof" : 1}']:
                client.send(message)
        while True:
            assert json.loads(client.recv(PATIENCE_S)).keys() & {"partial", "text", "alternatives"}
    closing = caught.value.rcvd
    assert closing.code == 1000 or (closing.code == 1008 and closing.reason)
    assert service.faults == []


SESSION = HANDSHAKE + b"".join(
    bytes([0x80 | opcode, 0x80 | len(data), 0, 0, 0, 0]) + data  # final, and masked with zeros
    for opcode, data in [
        (Opcode.TEXT, b'{"config": {"sample_rate": 16000}}'),
        (Opcode.BINARY, bytes(40)),
        (Opcode.PING, b""),
        (Opcode.TEXT, b'{"reset": 1}'),
    ]
)


@properties
@given(
    st.dictionaries(st.integers(-110, len(SESSION) - 1), st.integers(0, 255), max_size=3),
    st.none() | st.integers(0, len(SESSION)),
)
def test_a_damaged_session_never_crashes_or_hangs(service, damage, length):
    session = bytearray(SESSION)
    for at, byte in damage.items():
        session[at] = byte
    answer = service.send_raw(session[:length])
    assert answer == b"" or answer.startswith(b"HTTP/1.1 ")
    assert service.faults == []
