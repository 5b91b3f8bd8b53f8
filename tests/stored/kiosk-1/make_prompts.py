"""Synthesise the prompts, letters and digits. Needs flite and sox.

The voice is Flite's `slt`: Carnegie Mellon University, free for any use.
"""

import subprocess
from pathlib import Path
from string import ascii_lowercase, digits
from tempfile import TemporaryDirectory

TEXTS = {
    "welcome": "Welcome.",
    "say_name": "Please say the first and last name of the person you want.",
    "say_extension": "Please say, or key in, the extension.",
    "did_you_want": "Did you want",
    "extension": "extension",
    "yes_or_no": "Say yes, or no. Or press one for yes.",
    "no_input": "Sorry, I heard nothing.",
    "no_match": "Sorry, I did not get that.",
    "no_number": "Sorry, I have no number for that name.",
    "calling": "Putting you through.",
    "busy": "Sorry, the line is busy.",
    "goodbye": "Goodbye.",
    **{character: character.upper() for character in ascii_lowercase + digits},
}
TRIM = "silence 1 0.01 0.5% reverse".split()

if __name__ == "__main__":
    folder = Path(__file__).parent / "prompts"
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch:
        wide = Path(scratch) / "wide.wav"
        for name, text in TEXTS.items():
            subprocess.run(["flite", "-voice", "slt", "-t", text, "-o", wide], check=True)
            effects = [*TRIM, *TRIM, *"highpass 200 rate 8000 norm -6 pad 0.02 0.12".split()]
            output = ["-e", "mu-law", f"{folder / name}.wav"]
            subprocess.run(["sox", "-D", wide, *output, *effects], check=True)
