"""Host tools for offhook. The names here are the public interface; see docs/recognising.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from offhook_tools.errors import OffhookError
from offhook_tools.simulator import install_stand_in

if TYPE_CHECKING:
    from offhook_tools.api import Alternative, Choice, Recognizer, Result, Stream
    from offhook_tools.rate_picker import RatePicker, pick_by_rate

__all__ = [
    "Alternative",
    "Choice",
    "OffhookError",
    "RatePicker",
    "Recognizer",
    "Result",
    "Stream",
    "pick_by_rate",
]

install_stand_in()


def __getattr__(name: str) -> Any:
    """Load the recogniser on first use, so that commands without audio start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "rate_picker" if name in ("RatePicker", "pick_by_rate") else "api"
    return getattr(import_module(f"{__name__}.{module}"), name)
