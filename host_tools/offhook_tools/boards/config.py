"""A board's TOML file: its MicroPython, processor, storage and wiring."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from offhook_tools.boards.countries import BUSY_CADENCES
from offhook_tools.errors import OffhookError
from offhook_tools.model import naming
from offhook_tools.resources import BOARD_CONFIGS

BLOCK_BYTES = 4096
_NO_PYBOARD = (
    "the Pyboard D and its ROMFS are no longer supported: by MicroPython's source, opening its DAC "
    "changes the ADC's rate, so it cannot pass the self-test; a Pico 2 or a Teensy 4.1 can be used"
)
PinName = Annotated[int, Field(ge=0)] | str
Word = Annotated[int, Field(ge=0, lt=1 << 32)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class MicroPython(_Table):
    platform: str  # sys.platform
    arch: Literal["armv7emsp", "armv7emdp"]  # the kernels need the DSP extension
    oldest: str = Field(pattern=r"^\d+\.\d+$")


class Processor(_Table):
    clock_mhz: int = Field(gt=0)
    heap_kb: int = Field(gt=0)


class Storage(_Table):
    size_kb: int = Field(gt=0, multiple_of=BLOCK_BYTES // 1024)
    in_place: bool
    read_mb_s: float | None = Field(default=None, gt=0)
    uf2_family: Word | None = None
    uf2_address: Word | None = Field(default=None, multiple_of=BLOCK_BYTES)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.in_place != (self.read_mb_s is not None):
            raise ValueError("read_mb_s goes with in_place = true")
        if (self.uf2_family is None) != (self.uf2_address is None):
            raise ValueError("uf2_family and uf2_address go together")
        return self


class Bus(_Table):
    id: int = Field(ge=0)
    sck: PinName
    ws: PinName
    sd: PinName


class Wiring(_Table):
    """The part of the file that the board itself reads."""

    adc: Bus
    dac: Bus
    hook: PinName
    seize: PinName
    relay: PinName
    uart: int = Field(ge=0)
    baudrate: int = Field(default=115_200, ge=9600)
    buffer_ms: int = Field(default=600, ge=200, le=4000)
    lead_ms: int = Field(default=80, ge=40)
    watchdog_ms: int = Field(default=8000, ge=0)
    longest_call_s: int = Field(default=3600, gt=0, le=86_400)
    gain_db: int | None = Field(default=None, ge=0, le=48, multiple_of=6)
    country: str | None = None

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        pins = [pin for bus in (self.adc, self.dac) for pin in (bus.sck, bus.ws, bus.sd)]
        pins += [self.hook, self.seize, self.relay]
        if twice := [pin for pin in pins if pins.count(pin) > 1]:
            raise ValueError(f"pin {twice[0]} is used twice")
        if self.country is not None and self.country.lower() not in BUSY_CADENCES:
            raise ValueError(f"no country '{self.country}': there are {' '.join(BUSY_CADENCES)}")
        if self.adc.id == self.dac.id:
            raise ValueError("an I2S instance is one-way: adc and dac need an id each")
        if self.lead_ms > self.buffer_ms:
            raise ValueError("lead_ms cannot pass buffer_ms")
        if 0 < self.watchdog_ms < 4000:
            raise ValueError("watchdog_ms must be 0, or at least 4000 to outlast start-up")
        return self


class Board(_Table):
    name: str
    title: str
    micropython: MicroPython
    processor: Processor
    storage: Storage
    wiring: Wiring

    @model_validator(mode="after")
    def _suits_its_port(self) -> Self:
        if self.micropython.platform == "rp2":
            for bus in (self.wiring.adc, self.wiring.dac):
                if not isinstance(bus.sck, int) or bus.ws != bus.sck + 1:
                    raise ValueError("on rp2, ws must be the pin number after sck")
            if self.wiring.watchdog_ms > 8388:
                raise ValueError("on rp2, watchdog_ms is 8388 at most")
        return self


def board_names() -> list[str]:
    return sorted(path.stem for path in BOARD_CONFIGS.glob("*.toml"))


def load_board(board: str, country: str | None = None) -> Board:
    """Take a shipped board's name, or the path of a TOML file. `country` replaces the file's."""
    if board == "pyboard-d":
        raise OffhookError(_NO_PYBOARD)
    path = Path(board) if board.endswith(".toml") else BOARD_CONFIGS / f"{board}.toml"
    if not board.endswith(".toml") and board not in board_names():
        raise OffhookError(f"no board '{board}': name a .toml file, or {', '.join(board_names())}")
    try:
        with naming(path):
            fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        match fields:
            case {"storage": dict(storage)} if storage.pop("romfs_kb", 0):
                raise ValueError(_NO_PYBOARD)
            case {"wiring": dict(wiring)} if country is not None:
                wiring["country"] = country
        return Board.model_validate({"name": path.stem, **fields})
    except ValidationError as errors:
        error = errors.errors()[0]
        parts = str(path), ".".join(map(str, error["loc"])), error["msg"]
        message = ": ".join(filter(None, parts))
        raise OffhookError(message.replace("Value error, ", "")) from errors
    except ValueError as error:
        raise OffhookError(f"{path}: {error}") from error
