"""Have a real Asterisk carry calls through offhook.conf, and check where each one ends up.

Asterisk runs from a temporary folder with no network modules: its callers are Local channels.
"""

import argparse
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, run
from tempfile import TemporaryDirectory

from offhook_tools.audio import read_audio

EXAMPLES = Path(__file__).resolve().parents[1]
PATIENCE_S = 180
MODULES = """res_timing_timerfd res_speech res_agi res_audiosocket app_audiosocket app_exec
app_playback app_senddtmf app_verbose func_dialplan func_logic func_md5 func_rand format_sln
pbx_config res_clioriginate""".split()
FOLDERS = "astetcdir astvarlibdir astdbdir astkeydir astspooldir astrundir astlogdir".split()
# The caller speaks over the first question, and presses 1 in case the kiosk asks to make sure.
DIALPLAN = """
#include offhook.conf

[offhook-staff]
exten => _X!,1,Verbose(0,reached ${EXTEN}: ${OFFHOOK_TEXT})
 same => n,Hangup()

[callers]
exten => speaks,1,Wait(3)
 same => n,Playback(FOLDER/name)
 same => n,Wait(3)
 same => n,SendDTMF(1)
 same => n,Wait(60)
exten => keys,1,Wait(2)
 same => n,SendDTMF(EXTENSION)
 same => n,Wait(60)
"""


@contextmanager
def running(*command: str | Path) -> Iterator[Popen[str]]:
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, text=True) as process:
        deadline = threading.Timer(PATIENCE_S, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.terminate()


def wait_for(process: Popen[str], pattern: str) -> re.Match[str]:
    seen = []
    for line in process.stdout or ():
        if found := re.search(pattern, line):
            return found
        seen.append(line)
    sys.exit(f"{''.join(seen[-30:])}\nnever saw: {pattern}")


def configure(folder: Path, inside: Path, ports: dict[str, str], extension: str) -> None:
    """`inside` is `folder` as Asterisk sees it."""
    attendant = (EXAMPLES / "asterisk" / "offhook.conf").read_text()
    files = {
        "asterisk.conf": "[directories]\n" + "".join(f"{name} => {inside}\n" for name in FOLDERS),
        "modules.conf": "[modules]\nautoload = no\n" + "".join(f"load = {m}.so\n" for m in MODULES),
        "logger.conf": "[logfiles]\nconsole => warning,error,verbose\n",
        "offhook.conf": re.sub(r"\b(9092|4573)\b", lambda port: ports[port[0]], attendant),
        "extensions.conf": DIALPLAN.replace("FOLDER", str(inside)).replace("EXTENSION", extension),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, help="a folder with Asterisk in it, for chroot")
    parser.add_argument("--kiosk", type=Path, default=EXAMPLES / "kiosk" / "kiosk.toml")
    parser.add_argument("--recording", type=Path, default=EXAMPLES / "demo" / "david-thompson.wav")
    parser.add_argument("--extension", default="4426", help="of the entry in the recording")
    given = parser.parse_args()
    serve = [sys.executable, "-m", "offhook_tools", "serve", "--kiosk", given.kiosk]
    with (
        TemporaryDirectory(dir=given.root and given.root / "tmp") as name,
        running(*serve, *"--audiosocket 0 --agi 0 --workers 2 --log-calls".split()) as server,
    ):
        folder = Path(name)
        inside = Path("/tmp", folder.name) if given.root else folder
        ports = {
            usual: wait_for(server, rf"{protocol} on \S+:(\d+)")[1]
            for protocol, usual in (("audiosocket", "9092"), ("agi", "4573"))
        }
        configure(folder, inside, ports, given.extension)
        read_audio(given.recording).tofile(folder / "name.sln")
        chroot = ["chroot", given.root] if given.root else []
        asterisk = [*chroot, "asterisk", "-C", inside / "asterisk.conf"]
        with running(*asterisk, "-f", "-n", "-v") as exchange:
            wait_for(exchange, "Asterisk Ready")

            def check(story: str, caller: str, wanted: str) -> bool:
                call = f"channel originate Local/s@offhook-attendant/n extension {caller}@callers"
                run([*asterisk, "-rx", call], check=True)
                reached, text = wait_for(exchange, r"reached (\w+):(.*)").groups()
                print(f"{'ok' if reached == wanted else 'WRONG'}: {story}: {reached}{text}")
                return reached == wanted

            passed = [check("a keyed extension", "keys", given.extension)]
            passed.append(check("a spoken name", "speaks", given.extension))
            server.terminate()
            log, _ = server.communicate()
            passed.append(check("the server is down", "speaks", "0"))
    if not all(passed):
        sys.exit(log)


if __name__ == "__main__":
    main()
