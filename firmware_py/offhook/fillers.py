"""What is said around a list's entry: "uh, can I speak to ... please".

Each side is a loop of phrases in a small tree. Openings are followed while the caller speaks, and
closings afterwards, backwards from the end. Each leaves an edge for verification to start from.
"""

from array import array

from micropython import const

from offhook.buffers import fill16
from offhook.build_up import FAINTEST_COST, BuildUp
from offhook.candidates import COST_SHIFT, LEAF_MASK
from offhook.lexical_access import LexicalAccess
from offhook.model import Model
from offhook.tree import CLOSINGS, OPENINGS, byte_at, entry_of
from offhook.verification import BACKWARDS, IMPOSSIBLE, MOST_FRAMES, Verifier, cleared, new_edge
from offhook.vocabulary import Vocabulary

_OPENING_TOKENS = const(48)
_CLOSING_TOKENS = const(64)  # a directory's departments take their turn with these
# Fillers are said carelessly, so this is forgiven at each place, down to the least cost.
_SLURRED_COST = const(4)
_LEAST_COST = const(16)
_MISSING_COST = const(48)  # nor does a sound that they drop cost more than this
# Phrases are given up once they misfit by more than this, and so much for each place.
_PATIENCE = const(80)
_PATIENCE_A_PLACE = const(8)
# What unknown words cost, where they are allowed: to begin, and for each place.
_UNKNOWN_COST = const(24)
_UNKNOWN_PLACE_COST = const(12)


class Replay:
    """The stored frames' places once more, from either end."""

    def __init__(self, model: Model, verifier: Verifier) -> None:
        self.build_up = BuildUp(model, 0)
        self._verifier = verifier
        self._row = bytearray(model.row_bytes)

    def start(self, step: int) -> None:
        self.build_up.reset()
        self._step, self._left = step, self._verifier.frames
        self._next = self.boundary = self._left if step == BACKWARDS else 0

    def next_place(self) -> bool:
        """Leaves it in `build_up`, and its far side in `boundary`. False when there are no more."""
        while self._left:
            self._left -= 1
            self.boundary = self._next
            self._next += self._step
            frame = self.boundary if self._step > 0 else self._next
            is_faint = self._verifier.recall(frame, self._row) >= FAINTEST_COST
            if self.build_up.close() if is_faint else self.build_up.step(self._row):
                return True
        self.boundary = self._next
        return self.build_up.close()


class Phrases:
    """Follows one tree from an end of the speech, and keeps what it costs to reach each place."""

    def __init__(self, model: Model, tokens: int) -> None:
        self.access = LexicalAccess(model, tokens, _MISSING_COST)
        self._blank = model.blank

    def start(self, vocabulary: Vocabulary, tree: int, allows_unknown: bool = False) -> None:
        self.access.start(vocabulary, tree)
        self.is_alive = vocabulary.layout[tree] != 0
        self.reach = MOST_FRAMES  # going back: the last boundary where a phrase fitted
        self.leaf = 0  # of the phrase that ends at the last place
        self._patience = _PATIENCE
        self._unknown = _UNKNOWN_COST if allows_unknown else IMPOSSIBLE

    def take(self, place: bytearray, leader: int, entry: int) -> int:
        """A phrase may begin here at the cost `entry`. Gives that of the best that ends here."""
        access, cost = self.access, IMPOSSIBLE
        if self.is_alive:
            access.enter(entry)
            access.advance(place, leader)
            access.forgive(min(place[self._blank], _SLURRED_COST))
            self.leaf = 0
            if access.rank(1):
                cost = max(access.spent() + (access.candidates[0] >> COST_SHIFT), _LEAST_COST)
                self.leaf = access.candidates[0] & LEAF_MASK
            if self._unknown < IMPOSSIBLE:
                self._unknown = min(self._unknown, entry + _UNKNOWN_COST)
                self._unknown += min(place[self._blank], _UNKNOWN_PLACE_COST)
                if self._unknown < cost:
                    cost, self.leaf = self._unknown, 0
            self._patience += _PATIENCE_A_PLACE
            self.is_alive = min(access.best(), cost) < self._patience
        return cost

    def start_back(
        self, replay: Replay, rest: "array[int]", edge: "array[int]", reach: int
    ) -> None:
        """Prepare to fill `edge` from the end, by `step_back`.

        The edge `rest` has the cost of what comes after, which may reach back to `reach`.
        """
        replay.start(BACKWARDS)
        self._replay, self._rest, self._edge = replay, rest, edge
        self._rest_reach = reach

    def step_back(self) -> int:
        """Take one more place, and give its cost in `edge`; -1 once there is no point."""
        replay, edge = self._replay, self._edge
        entry = self._rest[replay.boundary]
        if not (self.is_alive and replay.next_place()):
            return -1
        cost = self.take(replay.build_up.place, replay.build_up.place_leader, entry)
        self.is_alive = self.is_alive or replay.boundary >= self._rest_reach
        fill16(edge, 0, replay.boundary, cost if self.is_alive else IMPOSSIBLE)
        edge[replay.boundary] = cost
        if cost < self._patience:
            self.reach = replay.boundary
        return cost


class Fillers:
    def __init__(self, model: Model, verifier: Verifier) -> None:
        self._verifier = verifier
        self._openings = Phrases(model, _OPENING_TOKENS)
        self.closings = Phrases(model, _CLOSING_TOKENS)
        self.before, self.after = new_edge(), new_edge()
        self.titles = bytearray(len(self.before))  # what each opening in `before` ends with, or 0
        self.replay = Replay(model, verifier)

    def start(self, vocabulary: Vocabulary, is_spelt: bool, allows_unknown: bool = False) -> None:
        self._vocabulary = vocabulary
        self.are_heard = vocabulary.layout[OPENINGS] != 0 and not is_spelt
        self.allows_unknown = allows_unknown
        self._openings.start(vocabulary, OPENINGS, allows_unknown)
        self._openings.is_alive = self.are_heard
        cleared(self.before)[0] = 0
        self.cost = IMPOSSIBLE  # of all the speech so far, as openings
        self._closed_at = -1

    def open(self, place: bytearray, leader: int, boundary: int) -> int:
        """Take a place, and give the cost of beginning an entry with it."""
        entry, blob = self.cost, self._vocabulary.blob
        self.cost = self.before[boundary] = self._openings.take(place, leader, entry)
        self.titles[boundary] = 0
        if self.cost < IMPOSSIBLE and self._openings.leaf:
            phrase = entry_of(
                blob.data, blob.pieces, self._openings.leaf
            )  # its cost, and its title
            self.titles[boundary] = byte_at(blob, phrase + 1)
        return entry

    def close(self) -> None:
        """Fill `after`, taking the speech to end here."""
        frames = self._verifier.frames
        if frames != self._closed_at:
            self._closed_at = frames
            self.closings.start(self._vocabulary, CLOSINGS, self.allows_unknown)
            cleared(self.after, frames)[frames] = 0
            if self.are_heard:
                self.closings.start_back(self.replay, self.after, self.after, MOST_FRAMES)
                while self.closings.step_back() >= 0:
                    pass
            self.reach = self.closings.reach
