"""An hour of emulated calls, through the wrap of `ticks_ms`."""

from pathlib import Path

from benchmarks import table
from benchmarks.kiosk import big_kiosk, heaps
from offhook_tools.emulator.rehearsal import rehearse

CALLS_IN_A_ROUND = 8
BLOCK_MS = 120


def measure(speech: Path, quick: bool) -> str:
    kiosk, seconds = big_kiosk(speech, quick), 30 if quick else 3600
    per_round = 1 if quick else CALLS_IN_A_ROUND
    run = rehearse(
        kiosk.image,
        kiosk.model,
        kiosk.callers(per_round).repeat_until(seconds),
        clock_ms=(1 << 30) - seconds * 500,
        timeout_s=7200,
    )
    health, end, heap = run.all("health")[-1], run.end, heaps(run)
    rows = [
        ("Emulated time; how the run ended", f"{end['audio_ms'] / 60_000:.1f} min; {end['event']}"),
        (
            "Calls; answers; numbers dialled",
            "; ".join(str(len(run.all(kind))) for kind in ("begin", "answer", "dial")),
        ),
        ("Time with the network awake", f"{end['network_runs'] * BLOCK_MS / 60_000:.1f} min"),
        (
            "Samples lost; overruns; errors",
            f"{end['lost_samples']}; {health['overruns']}; {health['errors']}",
        ),
        ("Longest backlog", f"{health['longest_backlog_ms']} ms"),
        ("Most heap after a call, first two rounds", f"{max(heap[: 2 * per_round]):,} bytes"),
        ("Most heap after a call, in any round", f"{max(heap):,} bytes"),
        ("Most heap after a call, last round", f"{max(heap[-per_round:]):,} bytes"),
    ]
    return (
        "## An hour of calls\n\n"
        "The attendant with 10,000 people on the emulator, in a 384 KB heap. "
        f"A round of {per_round} scripted "
        "callers repeats with 2 s between calls: they speak, interrupt, key, and ask for people "
        "who are not listed. `ticks_ms` wraps half-way. All of the firmware is run, and only "
        "waiting is skipped. No physical board was used.\n\n" + table(["", "Measured"], rows)
    )
