"""Decodes audio files and pipes a block at a time, through libsndfile.

libsndfile believes a WAV header's length, which a program writing to a pipe cannot know. So WAV
and headerless audio are cut here into small, correct files, each decoded as it arrives.
"""

import os
import re
import shutil
import struct
import sys
import tempfile
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from offhook_tools.audio.cut_short import CutShortError, check_length, check_log
from offhook_tools.errors import OffhookError

Block = tuple[int, NDArray[np.float32]]  # the sample rate, and frames by channels

# Asterisk's names. Its .pcm and .raw mean other things elsewhere, so they are not guessed at.
HEADERLESS = {
    **dict.fromkeys((".ulaw", ".ul", ".mu", ".ulw"), ("ULAW", 8000)),
    **dict.fromkeys((".alaw", ".al", ".alw"), ("ALAW", 8000)),
    **{f".sln{khz}": ("PCM_16", khz * 1000) for khz in (12, 16, 24, 32, 48, 96, 192)},
    ".sln": ("PCM_16", 8000),
    ".sln44": ("PCM_16", 44_100),
    ".gsm": ("GSM610", 8000),
}

_BLOCK_SAMPLES = 1 << 15
_PIECE_BYTES = 1 << 17
_CODED_PIECE_BYTES = 1 << 24  # a GSM or ADPCM decoder has state, so it is seldom restarted
_PLAIN_TAGS = (1, 3, 6, 7, 0xFFFE)  # PCM, float, A-law, µ-law, and the extensible form of those
_GSM_FRAME_BYTES = 33
_CHUNK = struct.Struct("<4sI")
_HEADERS = (b"RIFF", b"RF64", b"FORM", b"NIST", b"fLaC", b"OggS", b".snd")
_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_TRAILER = re.compile(rb"\0?([A-Za-z_][A-Za-z0-9_ ]{3}...\0|ID3[\2-\4]\0)", re.DOTALL)
_NOT_AUDIO = "not audio in a known format; name headerless audio .ulaw, .alaw, .sln or .gsm"


def decode(path: Path | str, offset: float = 0.0) -> Iterator[Block]:
    """Give at least one block, from `offset` seconds on. Errors do not name the file."""
    is_standard_input = str(path) == "-"
    is_empty = True
    with open(0 if is_standard_input else path, "rb", closefd=not is_standard_input) as stream:
        try:
            for block in _read(_parts(stream, Path(path).suffix.lower(), offset), offset):
                is_empty = False
                yield block
        except soundfile.LibsndfileError as error:
            kind = OffhookError if is_empty else CutShortError
            raise kind(f"it is cut short or damaged: {error.error_string}") from error
    if is_empty:
        raise OffhookError(f"it holds no audio after {offset} s" if offset else "it holds no audio")


def _read(parts: Iterator[soundfile.SoundFile], offset: float) -> Iterator[Block]:
    for part in parts:
        with part:
            skipped = min(round(offset * part.samplerate), part.frames)
            offset = max(0, offset - skipped / part.samplerate)
            position = part.seek(skipped) if skipped and part.seekable() else 0
            skipped -= position
            while len(frames := part.read(_BLOCK_SAMPLES // part.channels, "float32", True)):
                if len(frames) > skipped:
                    yield part.samplerate, frames[skipped:]
                skipped = max(0, skipped - len(frames))
                position += len(frames)
            check_length(part.frames, position, part.samplerate)
            check_log(part.extra_info, part.samplerate * part.channels)


def _parts(stream: BufferedReader, suffix: str, offset: float) -> Iterator[soundfile.SoundFile]:
    head = stream.read(12)
    is_wav = head[:4] == b"RIFF" and head[8:] == b"WAVE"
    if not head:
        raise OffhookError("the file is empty")
    if is_wav and not (offset and stream.seekable()):
        yield from _wav_parts(stream)
    elif suffix in HEADERLESS and not head.startswith(_HEADERS):
        yield from _headerless_parts(stream, head, *HEADERLESS[suffix])
    elif head.startswith(b"\xff") and not _MP3_FRAME.match(head):
        raise OffhookError(_NOT_AUDIO)  # quiet headerless audio, which would pass for MPEG layer I
    elif stream.seekable():
        os.lseek(stream.fileno(), 0, os.SEEK_SET)
        yield _open(stream.fileno())
    else:
        with tempfile.TemporaryFile() as copy:  # FLAC, Ogg and MP3 are read out of order
            copy.write(head)
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield _open(copy.fileno())


def _open(descriptor: int) -> soundfile.SoundFile:
    """Given no name, libsndfile cannot guess a format from it."""
    try:
        return soundfile.SoundFile(os.dup(descriptor))  # it closes this even when it fails
    except soundfile.LibsndfileError as error:
        raise OffhookError(_NOT_AUDIO) from error


def _headerless_parts(
    stream: BufferedReader, head: bytes, subtype: str, rate: int
) -> Iterator[soundfile.SoundFile]:
    frame_bytes = {"GSM610": _GSM_FRAME_BYTES, "PCM_16": 2}.get(subtype, 1)
    data = chain([head], _arriving(stream))
    for piece in _whole_frames(data, frame_bytes, is_coded=subtype == "GSM610"):
        yield soundfile.SoundFile(BytesIO(piece), "r", rate, 1, subtype, "LITTLE", "RAW")


def _wav_parts(stream: BufferedReader) -> Iterator[soundfile.SoundFile]:
    description, declared_bytes = _wav_header(stream)
    tag, _, _, bytes_per_second, frame_bytes = struct.unpack_from("<HHIIH", description)
    frame_bytes = frame_bytes or 1
    data, found_bytes = _wav_data(stream, declared_bytes, frame_bytes), 0
    for piece in _whole_frames(data, frame_bytes, is_coded=tag not in _PLAIN_TAGS):
        found_bytes += len(piece)
        body = b"WAVE" + _chunk(b"fmt ", description) + _chunk(b"data", piece)
        yield soundfile.SoundFile(BytesIO(_chunk(b"RIFF", body)))
    if found_bytes:
        check_length(declared_bytes - frame_bytes, found_bytes, bytes_per_second)


def _wav_header(stream: BufferedReader) -> tuple[bytes, int]:
    """Read up to the first sample. Give the format chunk, and the length the data claims."""
    description = b""
    while len(header := stream.read(_CHUNK.size)) == _CHUNK.size:
        name, length = _CHUNK.unpack(header)
        if name == b"data" and len(description) >= 16:
            return description, length
        for piece in _arriving(stream, length + length % 2):
            if name == b"fmt ":
                description = (description + piece)[:_PIECE_BYTES]
    raise OffhookError("damaged audio: its WAV header is incomplete")


def _wav_data(stream: BufferedReader, declared_bytes: int, frame_bytes: int) -> Iterator[bytes]:
    """The declared bytes, and all that follows them unless that is another chunk."""
    yield from _arriving(stream, declared_bytes)
    following = stream.read(_CHUNK.size + 1)
    is_padding = following == b"\0" and declared_bytes % frame_bytes == 0
    if not is_padding and not _TRAILER.match(following):
        yield following
        yield from _arriving(stream)


def _arriving(stream: BufferedReader, most_bytes: int = sys.maxsize) -> Iterator[bytes]:
    while most_bytes and (piece := stream.read1(min(most_bytes, _PIECE_BYTES))):
        most_bytes -= len(piece)
        yield piece


def _whole_frames(data: Iterator[bytes], frame_bytes: int, is_coded: bool) -> Iterator[bytes]:
    held = bytearray()
    for piece in chain(data, [None]):
        held += piece or b""
        length = len(held) - len(held) % frame_bytes
        if length and (piece is None or not is_coded or length >= _CODED_PIECE_BYTES):
            yield bytes(held[:length])
            del held[:length]


def _chunk(name: bytes, body: bytes) -> bytes:
    return _CHUNK.pack(name, len(body)) + body + bytes(len(body) % 2)
