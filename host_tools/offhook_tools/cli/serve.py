"""`offhook serve`: the Vosk, AudioSocket and FastAGI servers."""

import os
from pathlib import Path
from typing import Annotated, Any

from offhook_tools.cli import options
from offhook_tools.cli.parsing import Option
from offhook_tools.errors import OffhookError
from offhook_tools.serve.books import Books
from offhook_tools.serve.catalogue import Recipe
from offhook_tools.serve.channel import Protocol
from offhook_tools.serve.recorder import Recorder
from offhook_tools.serve.supervisor import Address, Limits, serve

CALLS_PER_WORKER = 100
USUAL_PORTS = {Protocol.VOSK: 2700, Protocol.AUDIOSOCKET: 9092, Protocol.AGI: 4573}
METRICS_PORT = 9793


def _option(name: str, about: str, **limits: Any) -> Any:
    return Option(name, help=about, section="Server", **limits)


def _port(name: str, about: str, **more: Any) -> Any:
    return _option(name, about, min=0, max=65535, metavar="PORT", **more)


def command(
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.ServerSettingsGroup,
    kiosk: options.KioskOption = None,
    vosk: Annotated[int | None, _port("--vosk", "Serve Vosk's websocket protocol.")] = None,
    audiosocket: Annotated[int | None, _port("--audiosocket", "Serve AudioSocket calls.")] = None,
    agi: Annotated[int | None, _port("--agi", "Hand their results over by FastAGI.")] = None,
    host: Annotated[str, _option("--host", "The address to listen on.")] = "127.0.0.1",
    metrics: Annotated[
        int | None,
        _port("--metrics", "Serve /health and /metrics.", show_default=str(METRICS_PORT)),
    ] = None,
    metrics_host: Annotated[str, _option("--metrics-host", "Their address.")] = "127.0.0.1",
    workers: Annotated[
        int | None, _option("--workers", "Processes.", min=1, max=1024, show_default="one a core")
    ] = None,
    max_calls: Annotated[
        int | None,
        _option("--max-calls", "Refuse calls past this many.", min=1, show_default="100 a worker"),
    ] = None,
    idle_s: Annotated[
        float, _option("--idle-s", "Close a Vosk call that sends no audio this long.", min=0.1)
    ] = 120,
    drain_s: Annotated[
        float, _option("--drain-s", "After SIGTERM, give calls this long to end.", min=0)
    ] = 60,
    origins: Annotated[
        list[str] | None,
        _option("--allow-origin", "Let web pages from here connect, as https://HOST; repeatable."),
    ] = None,
    logs_calls: Annotated[
        bool, _option("--log-calls", "Print each call's events, answers included, as JSON lines.")
    ] = False,
    record: Annotated[
        Path | None,
        _option("--record", "Keep callers' answers here, with manifests.", metavar="FOLDER"),
    ] = None,
    record_mb: Annotated[
        float, _option("--record-mb", "Stop recording when it holds this much.", min=0)
    ] = 1000,
) -> None:
    """Serve switchboards. With no port given, a list or a grammar is served by Vosk's protocol on
    2700, and a kiosk by AudioSocket on 9092 and FastAGI on 4573."""
    given = {Protocol.VOSK: vosk, Protocol.AUDIOSOCKET: audiosocket, Protocol.AGI: agi}
    ports = {protocol: port for protocol, port in given.items() if port is not None}
    if not ports:
        usual = (Protocol.AUDIOSOCKET, Protocol.AGI) if kiosk else (Protocol.VOSK,)
        ports = {protocol: USUAL_PORTS[protocol] for protocol in usual}
    if Protocol.AGI in ports and Protocol.AUDIOSOCKET not in ports:
        raise OffhookError("--agi hands over the results of --audiosocket calls: give both")
    options.check_kiosk(kiosk, source, **settings)
    recipe = Recipe(
        model,
        source,
        kiosk,
        needs_kiosk=Protocol.AUDIOSOCKET in ports,
        options=settings,
        origins=tuple(origin.rstrip("/") for origin in origins or ()),
        idle_s=idle_s,
        records=record is not None,
    )
    workers = workers or os.process_cpu_count() or 1
    addresses = {protocol: Address(host, port) for protocol, port in ports.items()}
    addresses[Protocol.METRICS] = Address(
        metrics_host, METRICS_PORT if metrics is None else metrics, may_move=metrics is None
    )
    limits = Limits(workers, max_calls or CALLS_PER_WORKER * workers, drain_s)
    recorder = Recorder(record, round(record_mb * 1e6)) if record else None
    serve(recipe, addresses, limits, Books(logs_calls, recorder))
