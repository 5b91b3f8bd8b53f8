"""Each country's busy and congestion tones, as milliseconds on, off, on and so forth.

The figures are those of the zones in Asterisk's `indications.conf.sample`. The frequencies need no
table: every one is 400 to 450 Hz, or 480 with 620 Hz.
"""

type Cadence = tuple[int, ...]

_SHARED: dict[str, tuple[Cadence, ...]] = {
    "at": ((400, 400), (200, 200)),
    "au": ((375, 375),),
    "be": ((500, 500), (167, 167)),
    "bg ca fr id il nl nz ph tw us ve za": ((500, 500), (250, 250)),
    "br": ((250, 250), (250, 250, 750, 250)),
    "ch cl dk it no pt": ((500, 500), (200, 200)),
    "cn": ((350, 350), (700, 700)),
    "cz": ((330, 330), (165, 165)),
    "de": ((480, 480), (240, 240)),
    "ee fi gr": ((300, 300), (200, 200)),
    "es": ((200, 200), (200, 200, 200, 200, 200, 600)),
    "gb uk": ((375, 375), (400, 350, 225, 525)),
    "hu": ((300, 300),),
    "in sg": ((750, 750), (250, 250)),
    "jp my pl": ((500, 500),),
    "lt": ((350, 350), (200, 200)),
    "mx": ((250, 250),),
    "ru": ((350, 350), (175, 175)),
    "se": ((250, 250), (250, 750)),
    "th": ((500, 500), (300, 300)),
}
BUSY_CADENCES = dict(
    sorted((code, cadences) for codes, cadences in _SHARED.items() for code in codes.split())
)
