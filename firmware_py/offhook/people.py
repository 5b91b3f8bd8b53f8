"""A directory's candidates become hypotheses.

First names and surnames are preselected apart. A surname rises in the list if one of its bearers
has a likely first name, and then the two are verified, from the end of the speech backwards.
"""

from array import array

import micropython
from micropython import const

from offhook.buffers import copy16, int32s
from offhook.candidates import COST_SHIFT, LEAF_MASK, insert
from offhook.directory import (
    ADDRESS_MASK,
    FIRST,
    NO_RANK,
    RANK_BITS,
    WHOLE,
    Person,
    borne,
    item,
    link,
    size,
)
from offhook.lattice import Lattice
from offhook.list_search import RIVAL_MARGIN, ListSearch
from offhook.readings import (
    FIRST_LEAF,
    HAS_DEPARTMENT,
    OTHER_DEPARTMENT_COST,
    SURNAME_LEAF,
    Bearers,
)
from offhook.result import Hypothesis
from offhook.tree import DEPARTMENTS, FIRST_NAMES, SPELT_FIRST_NAMES, byte_at, entry_of
from offhook.verification import BACKWARDS, HIGHEST_LIMIT, IMPOSSIBLE, cleared, new_edge
from offhook.viper import ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from offhook.choices import Choices
    from offhook.readings import Reading

_TOKENS = const(160)
_FIRST_NAMES = const(20)  # are remembered at each place, and ranked
_PLACES = const(16)
_MARKS = const(64)  # the names that those sounds stand for
_SURNAMES = const(64)  # are looked up for a likely first name
_SCOUTS = const(3)  # surnames that are verified first, to find where a first name would end
_MOST_VERIFIED = const(12)
_DEPARTMENTS = const(4)
_DEPARTMENT_MISFIT = const(24)  # for each place: a longer one that costs this much more is as good
_FIRST_NAMES_ALONE = const(96)  # are looked up among an earlier answer's choices
_MOST_READINGS = const(8)
_HOPELESS_COST = const(280)
_FIRST_LIMIT = const(256)  # over the best candidate's cost, until there is a reading to beat
_GIVE_UP = const(112)  # first names are not followed once they are this far behind the surnames
_SHARED_COST = const(12)  # of one sound ending the first name and beginning the surname
_ENDING_MARGIN = const(64)  # within this of each other, a department is both tried and left out


class People:
    def __init__(self, search: ListSearch) -> None:
        self._search = search
        self._firsts = Lattice(search.model, _TOKENS, _PLACES, _FIRST_NAMES)
        self._surname_edge, self._department_edge = new_edge(), new_edge()
        self._marks = int32s(_MARKS)

    def start(self) -> None:
        vocabulary, is_spelt = self._search.vocabulary, self._search.settings.spelled
        tree = SPELT_FIRST_NAMES if is_spelt else FIRST_NAMES
        self._firsts.start(vocabulary, tree)
        self._blob, self._first_root = vocabulary.blob, vocabulary.layout[tree]
        self._ended = self.open_cost = IMPOSSIBLE  # of the speech so far as a first name

    def take(self, place: bytearray, leader: int, boundary: int, entry: int) -> int:
        """Gives the cost of beginning a surname with this place, where a name may at `entry`."""
        before, self._ended = self._ended, IMPOSSIBLE
        if min(self._firsts.access.best(), entry) < self._search.names.access.best() + _GIVE_UP:
            self._ended = self._firsts.take(place, leader, boundary, entry)
        if self._search.settings.among is None:
            self.open_cost = self._ended
        return min(entry, before, self._ended + _SHARED_COST)

    def hypotheses(self, least_phonemes: int) -> "list[Hypothesis]":
        """Also sets `rest`, the edge that followed the best, and `stranger_cost`.

        That is the cost of the best names that were tried, whether or not anybody bears them.
        """
        search, after = self._search, self._search.fillers.after
        self._readings: list[Reading] = []
        self._least_phonemes, self.stranger_cost = least_phonemes, IMPOSSIBLE
        plain, departmental, departments = self._lowest(after, True), IMPOSSIBLE, {}
        is_plain = search.settings.spelled or search.fillers.allows_unknown
        if search.vocabulary.layout[DEPARTMENTS] and not is_plain:
            departments = self._follow_departments()
            departmental = self._lowest(self._department_edge, False)
            if departmental < min(plain + _ENDING_MARGIN, IMPOSSIBLE):
                self._read_before(self._department_edge, 1)
        if plain <= departmental + _ENDING_MARGIN:
            self._read_before(after, 0)
        bearers = Bearers(search.vocabulary, search.settings, self._readings, departments)
        has_department = bearers.best and bearers.best[HAS_DEPARTMENT]
        self.rest = self._department_edge if has_department else after
        return bearers.hypotheses(self._phonemes_of, search.wanted - 1)

    def text_of(self, leaf: int) -> str:
        person = Person(self._search.vocabulary, self._item(leaf, 0), b"", 0)
        return person.slots.get("surname", person.text)

    def _lowest(self, rest: "array[int]", is_last: bool) -> int:
        """By preselection, the cost of the best reading that the edge `rest` follows."""
        search = self._search
        lowest = search.names.lowest(rest, is_last)
        if search.settings.among is not None:
            lowest = min(lowest, self._firsts.lowest(rest, is_last))
            if not is_last:
                lowest = min(lowest, search.verifier.meet(search.fillers.before, rest))
        return lowest

    def _follow_departments(self) -> "dict[int, int]":
        """Fill their edge. Gives how far each likely one trails, where the best of them began."""
        search, ranked = self._search, self._marks  # which are not yet in use
        fillers, phrases = search.fillers, search.fillers.closings
        edge = cleared(self._department_edge, search.verifier.frames)
        phrases.start(search.vocabulary, DEPARTMENTS)
        phrases.start_back(fillers.replay, fillers.after, edge, fillers.reach)
        lowest, allowed, count = IMPOSSIBLE // 2, 0, 0
        while (cost := phrases.step_back()) >= 0:
            allowed += _DEPARTMENT_MISFIT
            if cost - allowed < lowest:
                lowest, count = cost - allowed, phrases.access.rank(_DEPARTMENTS)
                copy16(ranked, 0, phrases.access.candidates, 0, 2 * count)
        losses = {}
        for rank in range(count - 1, -1, -1):
            loss, leaf = (
                (ranked[rank] >> COST_SHIFT) - (ranked[0] >> COST_SHIFT),
                ranked[rank] & LEAF_MASK,
            )
            for index in range(self._size(leaf) if loss < OTHER_DEPARTMENT_COST else 0):
                losses[self._item(leaf, index)] = loss
        return losses

    def _read_before(self, rest: "array[int]", has_department: int) -> None:
        """Add the readings that the edge `rest` follows."""
        search, self._has_department = self._search, has_department
        names, edge = search.names, cleared(self._surname_edge, search.verifier.frames)
        count = names.rank(rest, not has_department, _SURNAMES) or names.offer_nearest()
        if not self._readings:
            self._limit = min(names.cost(0) + _FIRST_LIMIT, HIGHEST_LIMIT)
        for rank in range(min(count, _SCOUTS)):
            search.verifier.choose(self._blob, search.root, names.leaf(rank))
            search.verifier.cross(rest, edge, BACKWARDS, self._limit)
        self._promote(count, edge)
        length = search.shortlist(names.candidates, count, names.spent)
        if search.fillers.allows_unknown or names.cost(0) > _HOPELESS_COST:
            length = 0  # only a good fit would be taken, and that would lead
        for rank in range(min(max(length, _SCOUTS), _MOST_VERIFIED, count)):
            self._verify(names.leaf(rank), rest)
        if search.settings.among is not None:
            self._read_first_names(rest, search.settings.among)
            if has_department:
                self._keep(search.verifier.meet(search.fillers.before, rest), 0, 0, 0)

    def _promote(self, count: int, edge: "array[int]") -> None:
        """Rank the first names that end at `edge`, and the surnames again by who bears those."""
        search, firsts, blob = self._search, self._firsts, self._blob
        ranks = firsts.rank(edge, False, _FIRST_NAMES)
        alone = search.verifier.meet(search.fillers.before, edge)
        if ranks:
            self.stranger_cost = min(self.stranger_cost, self._say_first(firsts.leaf(0), edge))
        self._marked = _mark(blob.data, blob.pieces, firsts.candidates, ranks, self._marks)
        _promote(
            blob.data,
            blob.pieces,
            search.names.candidates,
            count,
            firsts.candidates,
            alone - firsts.spent if ranks else 0,
            self._marks,
            self._marked,
        )

    def _verify(self, leaf: int, rest: "array[int]") -> None:
        """Read a surname alone, and after the likeliest first names that its bearers have."""
        search, blob, edge = self._search, self._blob, self._surname_edge
        verifier, data, pieces = search.verifier, blob.data, blob.pieces
        length = verifier.choose(blob, search.root, leaf)
        verifier.cross(rest, cleared(edge, verifier.frames), BACKWARDS, self._limit)
        group = entry_of(data, pieces, leaf)
        # After unknown words, a surname alone is a stranger's.
        if not search.fillers.allows_unknown or item(data, pieces, group, 0) & WHOLE:
            self._keep(verifier.meet(search.fillers.before, edge), 0, leaf, length)
        ranks = borne(data, pieces, group, self._marks, self._marked)
        while ranks & 255 != NO_RANK:
            first = self._firsts.leaf(ranks & 255)
            self._keep(self._say_first(first, edge), first, leaf, length + verifier.count)
            ranks = NO_RANK << 8 | ranks >> 8

    def _read_first_names(self, rest: "array[int]", among: "Choices") -> None:
        """The likeliest few that one of the earlier choices bears."""
        firsts, blob = self._firsts, self._blob
        count = firsts.rank(rest, not self._has_department, _FIRST_NAMES_ALONE)
        ranks = {}  # by name: the best rank that says it
        for rank in range(count - 1, -1, -1):
            for index in range(self._size(firsts.leaf(rank))):
                ranks[self._item(firsts.leaf(rank), index)] = rank
        borne_ranks = {
            ranks.get(link(blob.data, blob.pieces, one, FIRST), count) for one in among.entries()
        }
        for rank in sorted(borne_ranks)[:_SCOUTS]:
            if rank < count:
                cost = self._say_first(firsts.leaf(rank), rest)
                self._keep(cost, firsts.leaf(rank), 0, self._search.verifier.count)
        if count:
            self.stranger_cost = min(self.stranger_cost, self._say_first(firsts.leaf(0), rest))

    def _say_first(self, leaf: int, rest: "array[int]") -> int:
        verifier = self._search.verifier
        verifier.choose(self._blob, self._first_root, leaf)
        return verifier.span(rest, self._search.fillers.before, BACKWARDS, self._limit)

    def _keep(self, cost: int, first: int, surname: int, length: int) -> None:
        """A reading that has just been verified, with this many phonemes."""
        search, readings, blob = self._search, self._readings, self._blob
        if cost < self._limit and (length >= self._least_phonemes or not length):
            cost += byte_at(blob, entry_of(blob.data, blob.pieces, surname)) if surname else 0
            title = search.fillers.titles[search.verifier.boundary]
            readings.append((cost, first, surname, title, self._has_department))
            readings.sort()
            self._limit = min(self._limit, cost + RIVAL_MARGIN)
            if len(readings) > _MOST_READINGS:
                readings.pop()

    def _phonemes_of(self, reading: "Reading") -> bytes:
        verifier, count = self._search.verifier, 0
        if reading[FIRST_LEAF]:
            count = verifier.choose(self._blob, self._first_root, reading[FIRST_LEAF])
        if reading[SURNAME_LEAF]:
            count = verifier.choose(self._blob, self._search.root, reading[SURNAME_LEAF], count)
        return bytes(verifier.phonemes[:count])

    def _size(self, leaf: int) -> int:
        data, pieces = self._blob.data, self._blob.pieces
        return size(data, pieces, entry_of(data, pieces, leaf))

    def _item(self, leaf: int, index: int) -> int:
        data, pieces = self._blob.data, self._blob.pieces
        return item(data, pieces, entry_of(data, pieces, leaf), index) & ADDRESS_MASK


@micropython.viper
def _mark(data: object, pieces: object, firsts: ptr32, count: int, marks: object) -> int:
    """List the names that the ranked first names stand for, as `borne` wants them."""
    marked = 0
    for rank in range(count):
        group = entry_of(data, pieces, firsts[rank] & int(LEAF_MASK))
        for index in range(int(size(data, pieces, group))):
            if marked < _MARKS:
                name = int(item(data, pieces, group, index)) & int(ADDRESS_MASK)
                marked = int(insert(marks, marked, _MARKS, name << int(RANK_BITS) | rank))
    return marked


@micropython.viper
def _promote(
    data: object,
    pieces: object,
    surnames: object,
    count: int,
    firsts: ptr32,
    alone: int,
    marks: object,
    marked: int,
):
    """Add to each surname how far its best first name, or having none, trails the best of all."""
    shift = int(COST_SHIFT)
    lowest = firsts[0] >> shift if marked and firsts[0] >> shift < alone else alone
    for index in range(count):
        candidate = ptr32(surnames)[index]
        leaf = candidate & int(LEAF_MASK)
        rank = int(borne(data, pieces, entry_of(data, pieces, leaf), marks, marked)) & 255
        cost = alone
        if rank != int(NO_RANK) and firsts[rank] >> shift < alone:
            cost = firsts[rank] >> shift
        cost += (candidate >> shift) - lowest
        insert(surnames, index, count, (cost if cost < 255 else 255) << shift | leaf)
