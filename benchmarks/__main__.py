"""Measures the chosen topics, and replaces only their sections of docs/results.md."""

import argparse
import fcntl
import os
import platform
import re
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks import DOCS

LEADING_TOPICS = ("places", "accuracy", "preselection", "rejection")  # the others follow by name
MARKER = re.compile(r"^<!-- topic: (\w+) -->$", re.MULTILINE)
HEADER = """\
# Results

Every figure here is written by one command, which takes a topic's name to redo only that section:

```sh
python -m benchmarks SPEECH [topic...]
```

`SPEECH` is the folder of test recordings, lists and noises that [evaluating.md](evaluating.md)
describes. Each section ends with its topic and the machine that measured it.

- The speakers are real unless a section says otherwise, but **the telephone line is simulated**:
  300 to 3400 Hz, varied level, hiss and µ-law. Only the `calls` set is real telephone speech.
- **No physical board was used.** Board figures come from MicroPython on an emulated Cortex-M4, and
  count **instructions, not cycles**.
- Thresholds, costs and list rules are fitted on each test manifest's odd lines. A figure that
  depends on such a fit comes from the even lines.
"""


def topics() -> list[str]:
    modules = Path(__file__).parent.glob("[!_]*.py")
    return sorted(path.stem for path in modules if b"\ndef measure(" in path.read_bytes())


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text() if details.exists() else "")
    processor = named[1] if named else platform.machine()
    return f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}"


def replace_section(page: Path, topic: str, section: str) -> None:
    """The lock lets several processes measure different topics at once."""
    with page.open("a+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        parts = MARKER.split(file.read())
        sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {topic: section}
        order = dict.fromkeys([*LEADING_TOPICS, *sorted(sections)])
        file.truncate(0)
        file.write(HEADER)
        for name in filter(sections.__contains__, order):
            file.write(f"\n<!-- topic: {name} -->\n{sections[name].strip()}\n")


def main() -> None:
    known = topics()
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("speech", type=Path, help="the folder that holds test/, noise/ and peer/")
    parser.add_argument("topics", nargs="*", help=f"all by default: {', '.join(known)}")
    parser.add_argument("--quick", action="store_true", help="try a few clips, and write nothing")
    arguments = parser.parse_intermixed_args()
    if not (arguments.speech / "test").is_dir():
        parser.error(f"{arguments.speech} has no test/ folder")
    if unknown := set(arguments.topics) - set(known):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    failed = []
    for topic in arguments.topics or known:
        began = time.process_time()
        try:
            measure = import_module(f"benchmarks.{topic}").measure
            section = measure(arguments.speech.resolve(), arguments.quick).strip()
        except Exception:  # the other topics are still worth measuring
            traceback.print_exc()
            failed.append(topic)
            continue
        print(section, end="\n\n", flush=True)
        print(f"{topic}: {time.process_time() - began:.0f} s of CPU", file=sys.stderr)
        if not arguments.quick:
            footer = f"*Topic `{topic}`, on {hardware()}.*"
            replace_section(DOCS / "results.md", topic, f"{section}\n\n{footer}")
    if failed:
        sys.exit(f"failed, and left as they were: {', '.join(failed)}")


if __name__ == "__main__":
    main()
