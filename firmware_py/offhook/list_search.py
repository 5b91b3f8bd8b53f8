"""The search for a list: lexical access preselects, and verification decides.

    openings -> [first names ->] entries or surnames [-> departments] -> closings

Each is a tree of its own. A word may begin wherever one of the tree before it has ended.
"""

from array import array

from micropython import const

from offhook.build_up import BuildUp
from offhook.candidates import OPEN_MARGIN
from offhook.endpointer import Endpointer
from offhook.fillers import Fillers
from offhook.fixed_point import log2
from offhook.lattice import Lattice
from offhook.list_length import ListLength, Preselection
from offhook.model import Model
from offhook.result import Hypothesis, Settings
from offhook.tree import ROOT, SPELT
from offhook.verification import BACKWARDS, FORWARDS, HIGHEST_LIMIT, IMPOSSIBLE, Verifier
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.entries import Entries
    from offhook.people import People

RIVAL_MARGIN = const(160)  # a candidate this far behind the best is not worth finishing
MOST_NAMESAKES = const(8)  # of the best hypothesis, among the alternatives
_LEAST_KEPT = const(5)  # sounds, so that the confidence does not depend on `n_best`
_TOKENS = const(512)
_SPARED_TOKENS = const(128)  # in a directory, which pays for its first names with them
_ENDS = const(10)  # remembered at each place
_PLACES = const(24)  # so closings may be this long
_SPELT_LENGTH = const(12)  # the list rules know phonemes only, and letters need little verifying
_FILLER_MISFIT = const(8)  # for each phoneme of fillers: not held against an entry
_FILLER_EASE = const(1)  # a phoneme of fillers may cost this without doubt, and one of an entry
_ENTRY_EASE = const(12)
# To be sure, an entry must fit this well, and no worse than names that nobody bears together.
_SURE_COST = const(24)
_SURE_COST_A_PHONEME = const(7)
_SURE_STRAY = const(24)
_STRANGER_SHIFT = const(3)  # from how far it trails those to the doubt of it
_NAME_COST_A_PHONEME = const(22)  # beyond this, other speech is likelier than any person
# A short list has no rivals to stand for other words, so a short entry must fit by itself.
_SHORT_COST_A_PHONEME = const(8)
_SURPLUS_COST = const(12)  # for each phoneme that was heard beyond its own
# Unknown words are looked for when the best entry misfits, and only beside a long one.
_POOR_FIT = const(128)
_LONG_ENTRY = const(8)  # phonemes
_MOST_UNKNOWN_COST = const(200)  # two words or so
_MOST_REPLAYED = const(28)  # places
_REPLAY_TOKENS = const(160)  # the caller is waiting, and only a good fit will be taken


class ListSearch:
    """Its parts are public, for `Entries` and `People`: they turn candidates into hypotheses."""

    def __init__(self, model: Model, build_up: BuildUp, endpointer: Endpointer) -> None:
        self.model = model
        self.verifier = Verifier(model)
        self.fillers = Fillers(model, self.verifier)
        self.names = Lattice(model, _TOKENS, _PLACES, _ENDS)
        self.preselection: Preselection | None = None
        self.absorbed = 0  # after `hypotheses`: the best one's phonemes of fillers
        self.doubt = 0  # and, if positive, how far it trails a reading that is no answer
        self._build_up, self._endpointer = build_up, endpointer
        self.length = ListLength(model)
        self._readers: list[Entries | People | None] = [None, None]

    def start(self, vocabulary: Vocabulary, settings: Settings) -> None:
        self.vocabulary, self.settings = vocabulary, settings
        self.reader = self._readers[vocabulary.has_people] or self._make_reader()
        self.wanted = max(settings.n_best, _LEAST_KEPT)
        self.verifier.reset()
        self.preselection = None
        self._begin(False)

    def step(self, row: bytearray) -> None:
        self.verifier.store(row)

    def close_place(self) -> None:
        """The string build-up has a new place."""
        self.take(self._build_up.place, self._build_up.place_leader, self.verifier.frames)

    def take(self, place: bytearray, leader: int, boundary: int) -> None:
        """Take a place that ends at this boundary between the stored frames."""
        entry = self.fillers.open(place, leader, boundary)
        self.names.take(place, leader, boundary, self.reader.take(place, leader, boundary, entry))

    def is_full(self) -> bool:
        """True when the speech is longer than this search can hold."""
        return self.verifier.is_full()

    def could_go_on(self) -> bool:
        """True when what was said may be only fillers, or the first words of an entry."""
        access = self.names.access
        self.fillers.close()
        best = self.names.lowest(self.fillers.after, True)
        access.rank(1)
        unfinished = min(access.open_cost, self.reader.open_cost)
        return unfinished <= best + OPEN_MARGIN or self.fillers.cost < best

    def hypotheses(self) -> "list[Hypothesis]":
        """The distinct entries that fit best, the best first."""
        if self.fillers.allows_unknown:
            self._hear_again(False)
        found, cost = self._decide(1)
        if self.fillers.are_heard and self._may_have_unknown_words(found):
            before = self.absorbed, self.doubt
            self._hear_again(True)
            loose, loose_cost = self._decide(_LONG_ENTRY)
            if loose and loose_cost < cost and self._edge_cost <= _MOST_UNKNOWN_COST:
                loose[0].is_partial = True
                return loose
            self.absorbed, self.doubt = before
        return found

    def shortlist(self, ranked: "array[int]", found: int, spent: int) -> int:
        """The dynamic list: how many of the candidates to verify."""
        build_up, frames = self._build_up, self._endpointer.speech_frames
        self.preselection = Preselection(
            frames, build_up.length, build_up.blur(), spent, ranked, found
        )
        length = self.length.choose(self.settings.list_rule, self.preselection)
        self.shortlisted = min(_SPELT_LENGTH if self.settings.spelled else length, found)
        return self.shortlisted

    def explain(self) -> "dict[str, object]":
        """After `hypotheses`: what was verified; in a survey, what the rules chose from."""
        from offhook.explanation import explain

        return explain(self)

    def _make_reader(self) -> "Entries | People":
        # Imported here, so that a board carries only the one it uses.
        if self.vocabulary.has_people:
            from offhook import people

            reader: Entries | People = people.People(self)
        else:
            from offhook import entries

            reader = entries.Entries(self)
        self._readers[self.vocabulary.has_people] = reader
        return reader

    def _may_have_unknown_words(self, found: "list[Hypothesis]") -> bool:
        places = self._build_up.length
        if not _LONG_ENTRY < places <= _MOST_REPLAYED:
            return False
        has_room = not found or places > len(found[0].phonemes) + 2
        return not found or found[0].cost > (_POOR_FIT if has_room else 2 * _POOR_FIT)

    def _begin(self, allows_unknown: bool) -> None:
        vocabulary, is_spelt = self.vocabulary, self.settings.spelled
        self.fillers.start(vocabulary, is_spelt, allows_unknown)
        tree = SPELT if is_spelt else ROOT
        spared = _SPARED_TOKENS if vocabulary.has_people else 0
        self.names.start(vocabulary, tree, _TOKENS - _REPLAY_TOKENS if allows_unknown else spared)
        self.root = vocabulary.layout[tree]
        self.reader.start()

    def _hear_again(self, allows_unknown: bool) -> None:
        self._begin(allows_unknown)
        replay = self.fillers.replay
        replay.start(FORWARDS)
        while replay.next_place():
            self.take(replay.build_up.place, replay.build_up.place_leader, replay.boundary)

    def _decide(self, least_phonemes: int) -> "tuple[list[Hypothesis], int]":
        """Gives the hypotheses, less what fillers may fairly cost, and the best's whole cost."""
        self.absorbed = self.doubt = self._edge_cost = 0
        self.fillers.close()
        found = self.reader.hypotheses(least_phonemes)
        if not found:
            return found, IMPOSSIBLE
        first, verifier, before = found[0], self.verifier, self.fillers.before
        whole_cost, after = first.cost, self.reader.rest
        verifier.count = len(first.phonemes)
        verifier.phonemes[: verifier.count] = first.phonemes
        if not verifier.count:  # only a department was said
            return found, whole_cost
        limit = min(whole_cost + RIVAL_MARGIN, HIGHEST_LIMIT)
        verifier.span(after, before, BACKWARDS, limit)
        self._edge_cost = before[verifier.boundary]
        verifier.span(before, after, FORWARDS, limit)
        self._edge_cost += after[verifier.boundary]
        if 0 < self._edge_cost < IMPOSSIBLE:
            self.absorbed = max(self._build_up.length - len(first.phonemes), 1)
            excused = min(self._edge_cost, _FILLER_MISFIT * (self.absorbed + 1))
            for one in found:
                one.cost -= excused
        self.doubt = max(2 * (whole_cost - self.fillers.cost), self._shortfall(first))
        if self.absorbed and not (self.settings.spelled or self.vocabulary.has_people):
            # Any sentence holds some entry, so what surrounds it must really be fillers.
            strain = self._edge_cost - _FILLER_EASE * self.absorbed
            strain += max(first.cost - _ENTRY_EASE * verifier.count, 0)
            self.doubt = max(self.doubt, strain >> (2 if self.fillers.allows_unknown else 1))
        stray = whole_cost - self.reader.stranger_cost
        self.doubt = max(self.doubt, stray >> _STRANGER_SHIFT)
        if stray > _SURE_STRAY or first.cost > _SURE_COST + _SURE_COST_A_PHONEME * verifier.count:
            first.is_partial = True
        return found, whole_cost

    def _shortfall(self, first: Hypothesis) -> int:
        """The doubt of a person, or a short entry, that misfits beyond what its length allows."""
        count = len(first.phonemes)
        if self.vocabulary.has_people and not self.settings.spelled:
            return (first.cost - _NAME_COST_A_PHONEME * count) >> 2
        if count >= _LONG_ENTRY or self.settings.spelled:
            return 0
        surplus = max(self._build_up.length - count - self.absorbed, 0)
        allowed = _SHORT_COST_A_PHONEME * count + log2(self.vocabulary.choices) // 2
        return first.cost + _SURPLUS_COST * surplus - allowed
