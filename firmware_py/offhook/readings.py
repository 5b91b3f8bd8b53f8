"""From the words that were verified to the people whom they fit.

All who fit about as well as the best are choices. Nobody's name is held for that: the groups are
read again whenever the choices are.
"""

from micropython import const

from offhook.choices import Choices
from offhook.directory import (
    ADDRESS_MASK,
    COURTESY,
    DEPARTMENT,
    FIRST,
    INEXACT,
    TITLE,
    WHOLE,
    Person,
    bisect,
    fit,
    item,
    link,
    size,
)
from offhook.list_search import MOST_NAMESAKES
from offhook.result import Hypothesis, Settings
from offhook.tree import OPERATOR, byte_at, entry_of
from offhook.verification import IMPOSSIBLE
from offhook.vocabulary import Vocabulary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    # One way to take the speech: its cost; the leaves of the first name and the surname, or 0 for
    # one that was not said; the title; and 1 if a department followed.
    Reading = tuple[int, int, int, int, int]

COST, FIRST_LEAF, SURNAME_LEAF, SAID_TITLE, HAS_DEPARTMENT = range(5)

# A person fits as well as the best if no further behind than this, and a share of its misfit.
_TIE = const(20)
_TIE_SHIFT = const(3)
_WIDEST_TIE = const(36)
_SPELT_TIE = const(8)  # spelling is how callers part names that sound alike
# What it costs a person to be fitted by a nickname or half a surname, and to lack what was said.
_INEXACT_COST = const(40)
_OTHER_TITLE_COST = const(64)
OTHER_DEPARTMENT_COST = const(72)
_MOST_TRIED = const(8)  # of a reading's people, for a rival


class Bearers:
    """The people of some readings, which are in order of cost."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: Settings,
        readings: "list[Reading]",
        departments: "dict[int, int]",
    ) -> None:
        """`departments` has how far each that may have been said trails the likeliest."""
        self._vocabulary, self._settings = vocabulary, settings
        self._readings, self._departments = readings, departments
        self._data, self._pieces = vocabulary.blob.data, vocabulary.blob.pieces
        operator = vocabulary.layout[OPERATOR]
        self._barred = settings.refused if settings.operator else settings.refused + (operator,)
        self.best: Reading | None = None  # that of the person who fits best
        self._lowest = IMPOSSIBLE
        for reading in readings:
            if reading[COST] < self._lowest:
                for entry in self._of(reading):
                    cost = self._cost(reading, entry)
                    if cost < self._lowest:
                        self.best, self._lowest = reading, cost
                    if cost == reading[COST]:
                        break
        misfit = max(self.best[COST], 0) if self.best else 0
        tie = _SPELT_TIE if settings.spelled else _TIE + (misfit >> _TIE_SHIFT)
        self._limit = self._lowest + min(tie, _WIDEST_TIE)

    def hypotheses(
        self, phonemes_of: "Callable[[Reading], bytes]", most: int
    ) -> "list[Hypothesis]":
        """The first few choices at the cost of the best's words, and then up to `most` rivals."""
        if not (best := self.best):
            return []
        vocabulary, phonemes, cost = self._vocabulary, phonemes_of(best), best[COST]
        choices = Choices(self._choices, lambda entry: Person(vocabulary, entry, phonemes, cost))
        found = choices.first(MOST_NAMESAKES)
        found[0].is_partial = self._is_partial(best, found[0].entry)
        rivals: list[tuple[int, int, Reading]] = []
        for reading in self._readings:
            if len(rivals) < most and (rival := self._nearest_rival(reading, rivals)):
                rivals.append(rival)
        rivals.sort()
        for behind, entry, reading in rivals:
            found.append(Person(vocabulary, entry, phonemes_of(reading), cost + behind))
            found[-1].is_partial = True
        return found

    def _choices(self) -> "Iterator[int]":
        for reading in self._readings:
            if reading[COST] <= self._limit:
                for entry in self._of(reading):
                    if self._chosen_by(entry) is reading:
                        yield entry

    def _chosen_by(self, entry: int) -> "Reading | None":
        """The first reading that makes a person a choice."""
        for reading in self._readings:
            if reading[COST] > self._limit:
                break
            if self._cost(reading, entry) <= self._limit:
                return reading
        return None

    def _nearest_rival(
        self, reading: "Reading", rivals: "list[tuple[int, int, Reading]]"
    ) -> "tuple[int, int, Reading] | None":
        """How far its best other person is behind, and who that is."""
        lowest, nearest = IMPOSSIBLE, 0
        left = _MOST_TRIED if self._settings.among is None else -1
        for entry in self._of(reading):
            if not (left := left - 1):
                break
            cost = self._cost(reading, entry)
            if self._limit < cost < lowest and not self._chosen_by(entry):
                for rival in rivals:
                    if rival[1] == entry:
                        break
                else:
                    lowest, nearest = cost, entry
                    if cost == reading[COST]:
                        break
        return (lowest - self._lowest, nearest, reading) if nearest else None

    def _is_partial(self, reading: "Reading", entry: int) -> bool:
        """Half a name might be a stranger's, unless something else agrees with it."""
        data, pieces = self._data, self._pieces
        if self._mismatch(reading, entry):
            return True
        is_backed = reading[HAS_DEPARTMENT] or 0 < reading[SAID_TITLE] < COURTESY
        if reading[FIRST_LEAF] or is_backed or self._settings.among is not None:
            return False
        return (
            not fit(data, pieces, entry, 0, entry_of(data, pieces, reading[SURNAME_LEAF])) & WHOLE
        )

    def _of(self, reading: "Reading") -> "Iterator[int]":
        """All who may fit a reading."""
        data, pieces = self._data, self._pieces
        if self._settings.among is not None:
            yield from self._settings.among.entries()
            if operator := self._vocabulary.layout[OPERATOR]:
                yield operator
            return
        people = entry_of(data, pieces, reading[SURNAME_LEAF])
        firsts = reading[FIRST_LEAF] and entry_of(data, pieces, reading[FIRST_LEAF])
        for place in range(size(data, pieces, firsts) if firsts else 1):
            start, stop = 0, size(data, pieces, people)
            if firsts:
                first = item(data, pieces, firsts, place) & ADDRESS_MASK
                start = bisect(data, pieces, people, first, FIRST)
                stop = bisect(data, pieces, people, first + 1, FIRST)
            for index in range(start, stop):
                yield item(data, pieces, people, index) & ADDRESS_MASK

    def _cost(self, reading: "Reading", entry: int) -> int:
        """IMPOSSIBLE if the reading does not fit the person, or they cannot be the answer."""
        cost, first, surname, title, has_department = reading
        data, pieces = self._data, self._pieces
        first = first and entry_of(data, pieces, first)
        found = fit(data, pieces, entry, first, surname and entry_of(data, pieces, surname))
        if not found or entry in self._barred:
            return IMPOSSIBLE
        if not (first or surname or link(data, pieces, entry, DEPARTMENT) in self._departments):
            return IMPOSSIBLE
        if found & INEXACT:
            cost += _INEXACT_COST
        return cost + self._mismatch(reading, entry) if title or has_department else cost

    def _mismatch(self, reading: "Reading", entry: int) -> int:
        """What it costs a person not to have the title and the department that were said."""
        blob, cost, said = self._vocabulary.blob, 0, reading[SAID_TITLE]
        if reading[HAS_DEPARTMENT]:
            department = link(blob.data, blob.pieces, entry, DEPARTMENT)
            cost = self._departments.get(department, OTHER_DEPARTMENT_COST)
        if said:
            name = link(blob.data, blob.pieces, entry, TITLE)
            title = byte_at(blob, name) if name else 0
            if title != said and (said < COURTESY or title & COURTESY):
                cost += _OTHER_TITLE_COST
        return cost
