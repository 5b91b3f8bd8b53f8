"""Audio as people have it. The speech and the noises are synthetic."""

import os
import struct
import threading
import tracemalloc
from io import BytesIO

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from offhook_tools import OffhookError, Recognizer
from offhook_tools.audio import Converter, CutShortError, read_audio, stream_audio, to_line_samples
from tests.support.demo_clips import NAMES, clip, quiet

WORD = clip("henderson")
SOUND = WORD / 32768


@pytest.fixture(scope="module")
def names(model):
    return Recognizer(NAMES, model=model)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="a.wav"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture
def piped(tmp_path):
    def pipe(content, name="pipe"):
        os.mkfifo(tmp_path / name)
        threading.Thread(target=(tmp_path / name).write_bytes, args=[content], daemon=True).start()
        return tmp_path / name

    return pipe


def encoded(sound, rate=8000, subtype="PCM_16", container="WAV"):
    file = BytesIO()
    soundfile.write(file, sound, rate, subtype, format=container)
    return file.getvalue()


def at_rate(rate):
    return signal.resample_poly(SOUND, rate, 8000)


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


@pytest.mark.parametrize(
    ("rate", "subtype", "container"),
    [
        *[(rate, "PCM_16", "WAV") for rate in (8000, 11025, 16000, 44100, 48000, 192000)],
        *[(8000, subtype, "WAV") for subtype in ("ULAW", "ALAW", "GSM610", "IMA_ADPCM", "PCM_U8")],
        *[(16000, subtype, "WAV") for subtype in ("FLOAT", "DOUBLE", "PCM_24", "PCM_32")],
        (48000, "PCM_24", "WAVEX"),
        (16000, "PCM_16", "RF64"),
        (44100, "PCM_16", "AIFF"),
        (8000, "ULAW", "AU"),
        (8000, "PCM_16", "NIST"),
        (44100, "PCM_16", "FLAC"),
        (44100, "VORBIS", "OGG"),
        (48000, "OPUS", "OGG"),
        (44100, "MPEG_LAYER_III", "MP3"),
    ],
)
def test_every_format_gives_the_same_answer(names, saved, piped, rate, subtype, container):
    content = encoded(at_rate(rate), rate, subtype, container)
    path = saved(content, "no-suffix")
    assert names.recognize(path).text == "Henderson"
    assert np.array_equal(read_audio(piped(content)), read_audio(path))


@pytest.mark.parametrize(
    ("suffix", "rate", "subtype"),
    [
        (".ulaw", 8000, "ULAW"),
        (".ALAW", 8000, "ALAW"),
        (".sln", 8000, "PCM_16"),
        (".sln16", 16000, "PCM_16"),
        (".gsm", 8000, "GSM610"),
    ],
)
def test_headerless_audio_is_read_by_its_suffix(names, saved, suffix, rate, subtype):
    content = encoded(at_rate(rate), rate, subtype, "RAW")
    assert names.recognize(saved(content, f"a{suffix}")).text == "Henderson"


def test_a_header_outranks_the_suffix(saved):
    for container in ("WAV", "FLAC", "AU"):
        assert np.array_equal(read_audio(saved(encoded(WORD, container=container), "a.ulaw")), WORD)


@pytest.mark.parametrize("suffix", [".raw", ".pcm", ".wav", ".au", ".vox", ".mp3", ""])
@pytest.mark.parametrize("start", [b"", b"\xff\xff\x02\x00", b"\xff\xfb\x7e\x7d"])
def test_other_raw_bytes_are_not_guessed_at(saved, capfd, suffix, start):
    with pytest.raises(OffhookError, match=f"a{suffix}: not audio"):
        read_audio(saved(start + WORD.tobytes(), f"a{suffix}"))
    assert capfd.readouterr().err == ""


def test_extra_chunks_are_not_sound(saved):
    plain = encoded(WORD)
    before = chunk(b"JUNK", b"odd") + plain[12:36] + chunk(b"bext", b"\x7f" * 200_001)
    for after in (chunk(b"LIST", b"INFO" + b"\x7f" * 999), b"ID3\3\0\0\0\0\7\x7f" + b"\x7f" * 999):
        content = chunk(b"RIFF", b"WAVE" + before + plain[36:] + after)
        assert np.array_equal(read_audio(saved(content)), WORD)


@pytest.mark.parametrize("error", [-len(WORD) * 2, -9000, -2, -1, 1, 44, 0x7FFF0000, 0xFFFF0000])
def test_a_wav_with_a_wrong_length_is_read_to_its_end(saved, piped, error):
    content = bytearray(encoded(WORD))
    struct.pack_into("<I", content, 4, 36 + WORD.nbytes + error)
    struct.pack_into("<I", content, 40, WORD.nbytes + error)
    assert np.array_equal(read_audio(saved(content)), WORD)
    assert np.array_equal(read_audio(piped(content)), WORD)


def test_a_pipe_is_answered_while_it_is_still_open(names):
    reading, writing = os.pipe()
    header = encoded(quiet(0))
    os.write(writing, header + np.concatenate([WORD, quiet(2)]).tobytes())
    give_up = threading.Timer(60, os.close, [writing])
    give_up.start()
    assert next(names.recognize_all(f"/dev/fd/{reading}")).text == "Henderson"
    assert give_up.is_alive()
    give_up.cancel()
    os.close(reading), os.close(writing)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (encoded(quiet(0)), "it holds no audio"),
        (encoded(quiet(0), container="AIFF"), "it holds no audio"),
        (encoded(WORD)[:30], "header is incomplete"),
        (b"Dear sir, this is a letter.", "not audio"),
        (encoded(np.array([0, np.nan]), subtype="FLOAT"), "not numbers"),
        (encoded(np.array([[0, np.inf]]), subtype="FLOAT"), "not numbers"),
        (encoded(WORD.astype(float), subtype="FLOAT"), "full scale"),
        (encoded(WORD, 1), "sample rate"),
        (encoded(WORD, 100_000_000), "sample rate"),
    ],
    ids=range(10),
)
def test_bad_audio_is_named_with_its_cause(saved, content, cause):
    with pytest.raises(OffhookError, match=f"a.wav: .*{cause}"):
        read_audio(saved(content))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path, cause in ((tmp_path / "no.wav", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(OffhookError, match=f"{path}: {cause}"):
            read_audio(path)


WHOLE_FILES = [
    encoded(SOUND[2000:3000], 8000, subtype, container)
    for subtype, container in [
        ("PCM_16", "WAV"),
        ("FLOAT", "WAVEX"),
        ("GSM610", "WAV"),
        ("PCM_16", "FLAC"),
        ("VORBIS", "OGG"),
        ("PCM_16", "AIFF"),
    ]
]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(range(len(WHOLE_FILES))),
    st.dictionaries(st.integers(0, 90), st.integers(0, 255), max_size=3),
    st.none() | st.integers(0, 300),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, which, damage, length):
    content = bytearray(WHOLE_FILES[which])
    for at, byte in damage.items():
        content[at] = byte
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:length])
    try:
        assert len(read_audio(path)) < 100_000
    except OffhookError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)


def test_the_two_sides_of_a_call_are_never_mixed(names, saved):
    prompt = np.resize(np.concatenate([clip("reception"), quiet(9)]), len(WORD))
    path = saved(encoded(np.stack([WORD, prompt], axis=1)))
    assert names.recognize(path, channel=1).text == "Henderson"
    assert names.recognize(path, channel=2).text == "Reception"
    for channel in (0, 3):
        with pytest.raises(OffhookError, match=f"no channel {channel}: it has 2"):
            names.recognize(path, channel=channel)
    for channels in (
        [WORD, prompt],
        [WORD + 0.1 * prompt, prompt + 0.1 * WORD],  # each side echoes on the other
        [
            np.concatenate([prompt, quiet(30), 0 * WORD]),
            np.concatenate([0 * WORD, quiet(30), WORD]),
        ],
    ):
        for gain in (1, 0.02):
            with pytest.raises(OffhookError, match="channels differ.*--channel"):
                names.recognize(saved(encoded(gain * np.stack(channels, axis=1) / 32768)))


def in_a_room(sound):
    echoes = np.random.default_rng(2).normal(size=2400) * np.exp(-np.arange(2400) / 400)
    return sound + signal.fftconvolve(sound, echoes / np.linalg.norm(echoes))[: len(sound)]


@pytest.mark.parametrize(
    "second",
    [
        lambda sound: 0 * sound,
        lambda sound: -sound,
        lambda sound: 0.9 * np.roll(sound, 2),
        lambda sound: 0.1 * np.roll(sound, 90),
        lambda sound: 0.3 * in_a_room(sound),
        lambda sound: 0.1 * np.sin(np.arange(len(sound)) * 0.24),
    ],
    ids=["unused", "inverted", "near", "far", "across a room", "hum"],
)
def test_one_speaker_needs_no_channel(names, saved, piped, second):
    sound = np.concatenate([quiet(11), SOUND, quiet(1)])
    hiss = np.random.default_rng(0).normal(0, 0.001, (len(sound), 2))
    frames = np.stack([sound, second(sound)], axis=1) + hiss
    assert names.recognize(saved(encoded(frames))).text == "Henderson"
    assert names.recognize(piped(encoded(frames[:, ::-1]))).text == "Henderson"


@pytest.mark.parametrize(
    ("subtype", "container"),
    [
        *[("PCM_16", container) for container in ("WAV", "RF64", "AIFF", "AU", "FLAC")],
        ("GSM610", "WAV"),
        ("VORBIS", "OGG"),
        ("MPEG_LAYER_III", "MP3"),
    ],
)
def test_a_file_that_is_cut_short_gives_what_it_holds_and_says_so(saved, piped, subtype, container):
    content = encoded(np.tile(SOUND, 20), 8000, subtype, container)
    for path in (saved(content[: len(content) * 3 // 4]), piped(content[: len(content) * 3 // 4])):
        count = 0
        with pytest.raises(CutShortError, match=f"{path}: it is cut short"):
            for block in stream_audio(path):
                count += len(block)
        assert 8 * len(SOUND) < count < 16 * len(SOUND)


@pytest.mark.parametrize(("subtype", "container"), [("PCM_16", "FLAC"), ("GSM610", "WAV")])
def test_an_offset_and_a_duration_cut_the_file(saved, subtype, container):
    path = saved(encoded(np.tile(WORD, 10), 8000, subtype, container))
    assert np.array_equal(read_audio(path, 9, 0.5), read_audio(path)[72_000:76_000])
    with pytest.raises(OffhookError, match="no audio after 99"):
        read_audio(path, 99)


@pytest.mark.parametrize("container", ["WAV", "FLAC"])
def test_a_long_recording_takes_flat_memory(saved, container):
    path = saved(encoded(quiet(600), container=container))
    tracemalloc.start()
    count = sum(len(block) for block in stream_audio(path))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 600 * 8000 and peak_bytes < count // 2


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([4000, 8000, 16000, 44100]), st.lists(st.integers(0, WORD.nbytes), max_size=8)
)
def test_conversion_does_not_depend_on_the_pieces(rate, cuts):
    data, converter, cuts = WORD.tobytes(), Converter(rate), sorted(cuts)
    pieces = [converter.convert(data[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    joined = np.concatenate([*pieces, converter.convert(b"", is_last=True)])
    assert np.array_equal(joined, to_line_samples(WORD, rate))
    assert abs(len(joined) - len(WORD) * 8000 / rate) <= 1


@pytest.mark.parametrize(("hertz", "least", "most"), [(3400, 0.95, 1.01), (4400, 0, 0.001)])
def test_resampling_keeps_the_band_and_folds_nothing_into_it(hertz, least, most):
    tone = 0.5 * np.sin(2 * np.pi * hertz * np.arange(24000) / 48000)
    gain = to_line_samples(tone, 48000)[500:-500].std() / 32768 / tone.std()
    assert least <= gain <= most


@pytest.mark.parametrize("rate", [4000, 7999, 11025, 16000, 44100, 44101, 384_000])
def test_resampling_keeps_a_tone_in_its_place(rate):
    def tone(rate):
        return 0.9 * np.sin(2 * np.pi * 1000 * np.arange(rate) / rate)

    error = to_line_samples(tone(rate), rate) / 32768 - tone(8000)
    assert np.abs(error[100:-100]).max() < 0.002


def noises():
    rng, seconds = np.random.default_rng(1), np.arange(16000) / 8000
    hiss = rng.normal(size=len(seconds))

    def band(low, high):
        return signal.sosfilt(signal.butter(2, (low, high), "band", fs=8000, output="sos"), hiss)

    def burst(at, decay_s):
        return (seconds >= at) * np.exp(-np.abs(seconds - at) / decay_s)

    return {
        "silence": 0 * hiss,
        "faint hiss": 0.002 * hiss,
        "loud hiss": 0.1 * hiss,
        "hum": sum(0.2 / n * np.sin(2 * np.pi * 60 * n * seconds) for n in (1, 3, 5, 7)),
        "click": 0.9 * burst(0.7, 0.001),
        "cough": 0.5 * band(300, 1800) * (burst(0.5, 0.07) + burst(0.85, 0.05)),
        "breath": 0.03 * band(500, 2500) * np.exp(-(((seconds - 1) / 0.2) ** 2)),
    }


@pytest.mark.parametrize("kind", noises())
def test_a_noise_is_never_an_entry(names, kind):
    assert {result.status for result in names.recognize_all(noises()[kind])} <= {
        "no-input",
        "no-match",
    }


@pytest.mark.parametrize("word", ["seth", "six"])
@pytest.mark.parametrize("lead_in", ["none", "click", "a quiet line and a click"])
def test_a_soft_first_sound_is_heard(model, word, lead_in):
    sound = clip(word) / 32768
    sound = sound[np.argmax(np.abs(sound) > 0.002) :]
    click = noises()["click"][5000:6400]
    before = {"none": [], "click": click}.get(lead_in, np.concatenate([quiet(3), click]))
    recognizer = Recognizer(["Seth", "Beth", "Ed", "six", "icks", "Dix"], model=model)
    assert recognizer.recognize(np.concatenate([before, sound])).text.lower() == word


@pytest.mark.parametrize(("gain", "offset"), [(0.02, 0), (8, 0), (1, 0.3), (0.1, -0.5)])
def test_a_quiet_clipped_or_offset_line_is_recognised(names, gain, offset):
    sound = np.concatenate([quiet(2), SOUND, quiet(2)])
    assert names.recognize(np.clip(gain * sound + offset, -1, 1)).text == "Henderson"
