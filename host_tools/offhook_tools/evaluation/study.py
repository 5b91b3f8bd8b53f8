"""A manifest tried against a list or a grammar: what `evaluate` prints and `report` draws."""

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.progress import track

from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.grammar_figures import GrammarFigures, grammar_figures
from offhook_tools.evaluation.grammar_trials import try_grammar, try_n_best
from offhook_tools.evaluation.list_figures import ListFigures, list_figures
from offhook_tools.evaluation.list_trials import try_list
from offhook_tools.evaluation.player import Change, Player, Take, read_takes
from offhook_tools.manifest import Clip


class Study:
    def __init__(self, player: Player, clips: Sequence[Clip], changes: Sequence[Change]) -> None:
        """`changes` are made to every clip, in order."""
        self.player, self.clips, self._changes = player, clips, changes

    def takes(self, doing: str, *changes: Change) -> Iterator[Take]:
        """Read the clips again, showing progress where standard error is a terminal."""
        console = Console(stderr=True)
        clips: Iterable[Clip] = track(
            self.clips, doing, console=console, transient=True, disable=not console.is_terminal
        )
        return read_takes(clips, *self._changes, *changes)


class ListStudy(Study):
    def __init__(
        self, player: Player, clips: Sequence[Clip], changes: Sequence[Change], entries: Entries
    ) -> None:
        super().__init__(player, clips, changes)
        self.entries = entries
        self.trials = try_list(player, entries, self.takes("Recognising"))
        self.figures: ListFigures = list_figures(
            self.trials, player.threshold, player.settings.n_best
        )


class GrammarStudy(Study):
    def __init__(self, player: Player, clips: Sequence[Clip], changes: Sequence[Change]) -> None:
        super().__init__(player, clips, changes)
        self.trials = try_grammar(player, self.takes("Recognising"))
        n_bests = try_n_best(player, self.takes("Searching for the N-best"))
        self.figures: GrammarFigures = grammar_figures(self.trials, n_bests, player.threshold)
