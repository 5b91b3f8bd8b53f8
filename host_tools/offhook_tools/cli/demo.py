"""`offhook demo`: the bundled clips against the bundled list and the built-in grammars."""

import shlex
import sys

from offhook_tools.api import Recognizer
from offhook_tools.cli import options
from offhook_tools.cli.printing import print_fields
from offhook_tools.errors import printable
from offhook_tools.resources import EXAMPLES

FOLDER = EXAMPLES / "demo"
NAMES = FOLDER / "names.txt"
SCENES = (
    ("A list of 30 names", None, ("henderson", "david-thompson", "customer-service")),
    ("A word that is not on the list", None, ("umbrella",)),
    ("The digits grammar", "digits", ("four-one-seven",)),
    ("The yesno grammar", "yesno", ("yes",)),
)


def command(as_json: options.JsonOption = False) -> None:
    """Recognise some bundled clips of synthetic speech."""
    names = Recognizer(NAMES)
    for title, grammar, clips in SCENES:
        recognizer = Recognizer(grammar=grammar, model=names.model) if grammar else names
        print(f"# {title}", file=sys.stderr)
        for clip in clips:
            path = FOLDER / f"{clip}.wav"
            print_fields({"file": path.name, **recognizer.recognize(path).fields()}, as_json)
    example = ["offhook", "recognize", "--list", str(NAMES), str(FOLDER / "henderson.wav")]
    print("\nNow try your own list and recordings, like this:", file=sys.stderr)
    print(f"  {printable(shlex.join(example))}", file=sys.stderr)
