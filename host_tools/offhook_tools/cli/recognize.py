"""`offhook recognize`: audio files against a list or a grammar."""

from collections.abc import Iterator
from typing import Annotated

from offhook_tools.api import Recognizer
from offhook_tools.cli import options
from offhook_tools.cli.options import AudioArgument, ChannelOption
from offhook_tools.cli.parsing import Option
from offhook_tools.cli.printing import Fields, print_each


def command(
    audio: AudioArgument,
    source: options.SourceGroup,
    model: options.ModelGroup,
    settings: options.SettingsGroup,
    as_json: options.JsonOption = False,
    channel: ChannelOption = None,
    continuous: Annotated[
        bool, Option("--continuous", help="Give every answer in each file, with its times.")
    ] = False,
) -> None:
    """Recognise audio files against a list or a grammar. Each file is one answer on the line."""
    recognizer = Recognizer(source.load(model), model=model, **settings)

    def recognise(file: str) -> Iterator[Fields]:
        if continuous:
            for result in recognizer.recognize_all(file, channel=channel):
                yield {"start": result.start, "end": result.end, **result.fields()}
        else:
            yield recognizer.recognize(file, channel=channel).fields()

    print_each(audio, recognise, as_json)
