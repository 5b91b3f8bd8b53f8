"""The acoustic model and everything fitted to it: read-only, and shared by every line."""

from micropython import const

from offhook.blob import MODEL, Blob, FormatError

FRAME_MS = const(30)
BLOCK_FRAMES = const(4)  # each weight read from flash serves this many frames
BLOCK_SAMPLES = const(960)
COST_PER_NAT = const(8)  # every cost is a negative log-probability in these steps


class Model:
    def __init__(self, blob: Blob) -> None:
        if blob.kind != MODEL:
            raise FormatError("a compiled vocabulary, not a model")
        self.blob = blob
        self.vowels = blob.table("vowels")  # a byte for each phoneme: 1 for a vowel
        self.inventory = blob.integers("inventory")[0]  # a checksum of the phonemes' names
        self.bands, self.delay_frames, self.arena_items, self.features_at, self.logits_at = (
            blob.integers("network")
        )
        try:
            self.cues_at, self.signs_at = blob.integers("foreground")
        except FormatError:  # a model of the first release takes every voice for the caller
            self.cues_at = self.signs_at = 0
        # A frame's row of costs: one for each phoneme, then these three.
        self.blank = len(self.vowels)  # no new phoneme starts here
        self.no_speech = self.blank + 1  # silence or a non-speech sound
        self.non_speech = self.blank + 2  # a click, breath, cough or tone
        # And then two signs, which are chances in 255ths.
        self.background = self.blank + 3  # the caller had not begun, four frames earlier
        self.vowel = self.blank + 4  # over an answer's frames, these add up to its vowels
        self.row_bytes = (self.vowel + 4) & ~3

    @property
    def phonemes(self) -> "list[str]":
        """Their names. They are not kept, as a board has no use for them."""
        return bytes(self.blob.table("phonemes")).decode().split()

    def count_vowels(self, phonemes: "bytes | bytearray") -> int:
        return sum(self.vowels[phoneme] for phoneme in phonemes)
