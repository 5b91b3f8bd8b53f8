"""A beam of tokens that moves through a grammar's graph, a frame at a time, over all alignments.

A token is one word sequence at one node. Each frame, `_propose` lists every token's moves, `_sort`
chains them cheapest first, and `_select` takes them, joins those that meet, and stops when the
tokens are full. So the tokens are always in order of cost.

Viper inlines only the constants of its own module, so an arc's layout is defined here.
"""

import micropython
from micropython import const

from offhook.blob import PIECE_BYTES, Blob
from offhook.buffers import fill16, int16s, int32s
from offhook.history import History, append
from offhook.model import Model
from offhook.viper import ptr8, ptr16, ptr32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# An arc's first word is `target << 9 | flags | unit`, and its second `cost << 24 | output`.
UNIT_MASK = const(127)
JUMP = const(UNIT_MASK)  # reads nothing; its output is tags, and a target of 0 ends the sentence
ANY = const(JUMP - 1)  # the unit of <GARBAGE>: whichever phoneme leads the frame
LAST = const(UNIT_MASK + 1)  # of its node's arcs
OPEN = const(LAST << 1)  # a word ends here, and another may follow
TARGET_SHIFT = const(9)
COST_SHIFT = const(24)
OUTPUT_MASK = const((1 << COST_SHIFT) - 1)
HIGHEST_COST = const(127)
SPOKEN = const(1)  # added to a form's address unless it is a filler's
WEIGHTED = const(2)  # added if the cost of its weights follows its phonemes
UNFINISHED = const(-1)
DEAD = const(1_000_000)  # the cost of what cannot be
# An arc is named by its address over four: its piece's number, and then its word in the piece.
_WORD_BITS = const(10)
_WORD_MASK = const((1 << _WORD_BITS) - 1)
_ARC_WORDS = const(2)
# Two fields share each of a token's `_PAST` and a move's `_SOURCE`.
_HALF_BITS = const(16)
_HALF_MASK = const((1 << _HALF_BITS) - 1)

_RECORDS_PER_TOKEN = const(4)
_ROOM_PER_TOKEN = const(10)  # in the moves' words: two and a half moves
_BUCKET_BITS = const(8)
_BUCKETS = const(1 << _BUCKET_BITS)  # of the table that finds a node's tokens
_HASH_FACTOR = const(1_000_003)
_HASH_MASK = const((1 << 30) - 1)  # a larger integer would live on the heap
_TAKEN = const(4 * DEAD)  # the cost of an end that has been read
_BEAM_STEP = const(16)
_SUM_STEPS = const(22)  # beyond this gap the costlier path adds nothing

# The fields of a token. It has two costs: in a blank, and still in its arc's phoneme.
_KEY = const(0)  # the first word of the arc that it came by, without LAST
_SAID = const(1)  # a hash of its words
_PAST = const(2)  # phonemes absorbed by <GARBAGE>, and its last word's record; -1 if dropped
_TAGS = const(3)  # passed since that word
_WAITING = const(4)
_HOLDING = const(5)
_NEXT = const(6)  # a link to the next token in its bucket. A link is an offset plus one; 0 is none
_TOKEN = const(_NEXT + 1)
# The fields of a move. The first moves, one for each token, stay where they are.
_COST = const(0)
_SOURCE = const(1)  # the token, and a link to the next move
_ARC = const(2)  # its index in the blob's data
_PASSED = const(3)  # the tags on the way
_MOVE = const(_PASSED + 1)
# The fields of the state.
_COUNT = const(0)
_CAPACITY = const(1)
_MOVES = const(2)
_BEST = const(3)  # the cost of the cheapest move
_SPENT = const(4)  # what has been taken off every cost to keep it small
_BEAM = const(5)
_WIDEST_BEAM = const(6)
_RIVALS = const(7)
_SPARE = const(8)  # records
_BLANK = const(9)
_LEADER = const(10)  # the frame's cheapest phoneme
_WORD_PENALTY = const(11)
_PHONEME_BONUS = const(12)
_GARBAGE_COST = const(13)
_LAST_SLOT = const(14)  # the word of a piece where its last arc lies
_OPEN_COST = const(15)
_END_COST = const(16)
_STATE = const(_END_COST + 1)


class Beam:
    """Its costs are relative to `spent()`, and hold the word penalties and phoneme bonuses."""

    def __init__(self, model: Model, tokens: int, width: int, garbage_cost: int) -> None:
        self.is_full = False  # more words were said than the history holds
        self._log_sums = model.blob.table("log_sums")
        self._tokens = int32s(tokens * _TOKEN)
        self._spare = int32s(tokens * _TOKEN)
        self._moves = int32s(tokens * _ROOM_PER_TOKEN)
        self._buckets = int16s(_BUCKETS)
        self._chains = int16s(2 * (width + 1))  # the first and the last move of each cost
        self._history = History(tokens * _RECORDS_PER_TOKEN)
        self._state = state = int32s(_STATE)
        state[_CAPACITY], state[_WIDEST_BEAM], state[_BLANK] = tokens, width, model.blank
        state[_GARBAGE_COST], state[_LAST_SLOT] = garbage_cost, PIECE_BYTES // 4 - _ARC_WORDS

    def start(self, blob: Blob, node: int, rivals: int, penalty: int, bonus: int) -> None:
        """`rivals` is how many word sequences one node may hold."""
        self._blob, self.is_full = blob, False
        state, tokens = self._state, self._tokens
        fill16(tokens, 0, 2 * _TOKEN, 0)
        tokens[_KEY] = node << TARGET_SHIFT | OPEN
        tokens[_HOLDING] = DEAD
        state[_COUNT] = 1
        state[_BEST] = state[_SPENT] = state[_SPARE] = 0
        state[_BEAM] = state[_WIDEST_BEAM]
        state[_RIVALS], state[_WORD_PENALTY], state[_PHONEME_BONUS] = rivals, penalty, bonus

    def step(self, row: bytearray) -> None:
        data, pieces = self._blob.data, self._blob.pieces
        history, state = self._history, self._state
        moves, log_sums = self._moves, self._log_sums
        old, new, capacity = self._tokens, self._spare, state[_CAPACITY]
        if state[_SPARE] < capacity:
            stop = state[_COUNT] * _TOKEN
            state[_SPARE] = history.collect(old, _PAST, stop, _TOKEN, 2 * capacity)
            if state[_SPARE] < capacity:
                self.is_full = True
        _find_leader(row, state)
        _propose(old, row, moves, data, pieces, log_sums, state)
        first = _sort(moves, self._chains, state)
        parents, outputs, buckets = history.parents, history.outputs, self._buckets
        _select(new, moves, old, first, buckets, data, pieces, parents, outputs, log_sums, state)
        _empty_buckets(new, buckets, state[_COUNT])
        self._tokens, self._spare = new, old

    def spent(self) -> int:
        return self._state[_SPENT]

    def either(self, first: int, second: int) -> int:
        return _either(first, second, self._log_sums)

    def could_go_on(self, margin: int) -> bool:
        """True if no token ends a sentence, or one between words is nearly as cheap."""
        self._find_ends()
        return self._state[_OPEN_COST] <= self._state[_END_COST] + margin

    def ends(self, most_whole: int, most_unfinished: int) -> "Iterator[tuple[int, int, int]]":
        """The cost, token and last tags of distinct word sequences, the cheapest first.

        Words that only start a sentence have UNFINISHED for tags, and come only if they lead.
        """
        moves, stop = self._moves, self._find_ends()
        wholes: list[int] = []
        starts: list[int] = []
        while (at := _cheapest(moves, stop)) < stop:
            cost, token, tags = moves[at + _COST], moves[at + _SOURCE], moves[at + _PASSED]
            moves[at + _COST] = _TAKEN
            seen, most = (starts, most_unfinished) if tags == UNFINISHED else (wholes, most_whole)
            if len(seen) < most and self._tokens[token + _SAID] not in seen:
                seen.append(self._tokens[token + _SAID])
                yield cost, token, tags

    def wordless(self) -> "tuple[int, int]":
        """The cost and garbage of the cheapest token that has heard none of the words."""
        tokens = self._tokens
        for token in range(0, self._state[_COUNT] * _TOKEN, _TOKEN):
            if tokens[token + _KEY] & OPEN and not tokens[token + _SAID]:
                cost = self.either(tokens[token + _WAITING], tokens[token + _HOLDING])
                return cost, self.garbage(token)
        return DEAD, 0

    def garbage(self, token: int) -> int:
        """How many phonemes <GARBAGE> has absorbed."""
        return self._tokens[token + _PAST] >> _HALF_BITS

    def outputs(self, token: int, last_tags: int) -> "list[int]":
        """Tags, form, tags, form and so on, and then the last tags."""
        return self._history.read(self._tokens[token + _PAST] & _HALF_MASK, last_tags)

    def _find_ends(self) -> int:
        blob = self._blob
        return _find_ends(
            self._tokens, self._moves, blob.data, blob.pieces, self._log_sums, self._state
        )


@micropython.viper
def _either(first: int, second: int, log_sums: object) -> int:
    """The cost of taking either of two paths. The table's steps are a quarter of a cost's."""
    lower = first if first < second else second
    gap = first + second - 2 * lower
    return lower - ((ptr8(log_sums)[4 * gap] + 2) >> 2) if gap < _SUM_STEPS else lower


@micropython.viper
def _find_leader(row: ptr8, state: ptr32):
    leader = 0
    for unit in range(state[_BLANK]):
        if row[unit] < row[leader]:
            leader = unit
    state[_LEADER] = leader


@micropython.viper
def _cheapest(moves: ptr32, stop: int) -> int:
    """The first of the cheapest moves that are not taken, or `stop`."""
    found = stop
    least = _TAKEN
    for move in range(0, stop, _MOVE):
        if moves[move + _COST] < least:
            found = move
            least = moves[move + _COST]
    return found


@micropython.viper
def _narrow(moves: ptr32, first: int, stop: int, limit: int) -> int:
    """Drop the moves that cost more than `limit`, and give the new end."""
    kept = first
    for move in range(first, stop, _MOVE):
        if moves[move + _COST] <= limit:
            for field in range(_MOVE):
                moves[kept + field] = moves[move + field]
            kept += _MOVE
    return kept


@micropython.viper
def _propose(
    tokens: ptr32,
    row: ptr8,
    proposals: object,
    data: ptr32,
    pieces: ptr32,
    log_sums: object,
    state: ptr32,
):
    """List the moves within the beam. Each token is left with the costs of staying."""
    moves = ptr32(proposals)
    blank = state[_BLANK]
    blank_cost = row[blank]
    leader = state[_LEADER]
    bonus = state[_PHONEME_BONUS]
    penalty = state[_WORD_PENALTY]  # paid as a word starts, so that stopping short gains nothing
    cheapest = row[leader] - bonus  # or else a pause's, whose unit follows the blank
    cheapest = cheapest if cheapest < row[blank + 1] else row[blank + 1]
    cheapest += penalty if penalty < 0 else 0
    rebase = state[_BEST]
    beam = state[_BEAM]
    last_slot = state[_LAST_SLOT]
    best = DEAD
    stays = written = state[_COUNT] * _MOVE
    room = state[_CAPACITY] * _ROOM_PER_TOKEN // _MOVE * _MOVE
    token = 0
    for stay in range(0, stays, _MOVE):
        held = tokens[token + _KEY] & UNIT_MASK
        waiting = tokens[token + _WAITING] - rebase
        holding = tokens[token + _HOLDING] - rebase
        if tokens[token + _PAST] < 0:
            waiting = holding = DEAD
        ready = waiting if waiting < holding else holding
        # A pause could lie anywhere in a silence, so its alignments are not summed.
        if waiting + holding - 2 * ready < _SUM_STEPS and held < blank:
            ready = int(_either(waiting, holding, log_sums))
        cost = ready + blank_cost
        holding += row[held]
        tokens[token + _WAITING] = cost
        tokens[token + _HOLDING] = holding
        if holding < cost:
            cost = holding
        if cost < best:
            best = cost
        moves[stay + _COST] = cost
        moves[stay + _SOURCE] = token << _HALF_BITS
        arc = tokens[token + _KEY] >> TARGET_SHIFT if ready + cheapest <= best + beam else 0
        tags = tokens[token + _TAGS]
        toll = 0 - bonus
        resume = 0  # the jump after the one being followed
        while arc:
            at = (pieces[arc >> _WORD_BITS] >> 2) + (arc & _WORD_MASK)
            word = data[at]
            if word & LAST:
                arc = 0
            elif arc & _WORD_MASK == last_slot:
                arc = (arc | _WORD_MASK) + 1  # the start of the next piece
            else:
                arc += _ARC_WORDS
            unit = word & UNIT_MASK
            if unit == JUMP:
                resume = arc
                arc = word >> TARGET_SHIFT
                tags = data[at + 1] & OUTPUT_MASK
                toll = (data[at + 1] >> COST_SHIFT) + penalty - bonus
            elif unit == ANY or ready + toll + row[unit] <= best + beam:
                output = data[at + 1]
                cost = toll + (output >> COST_SHIFT)
                if unit == ANY:
                    unit = leader
                    cost += state[_GARBAGE_COST] + bonus - penalty
                elif output & OUTPUT_MASK and not output & SPOKEN:
                    cost -= penalty  # a filler is not a word
                if unit > blank:
                    cost += bonus  # nor is a pause a phoneme
                # A blank must part a phoneme from its double.
                cost += row[unit] + (waiting if unit == held else ready)
                if cost < best:
                    best = cost
                while written == room and beam:
                    beam = beam - _BEAM_STEP if beam > 2 * _BEAM_STEP else beam >> 1
                    written = int(_narrow(proposals, stays, written, best + beam))
                if cost <= best + beam and written < room:
                    moves[written + _COST] = cost
                    moves[written + _SOURCE] = token << _HALF_BITS
                    moves[written + _ARC] = at
                    moves[written + _PASSED] = tags
                    written += _MOVE
            if not arc:
                arc = resume
                resume = 0
        token += _TOKEN
    state[_MOVES] = written
    state[_BEAM] = beam
    state[_BEST] = best
    state[_SPENT] += rebase


@micropython.viper
def _sort(moves: ptr32, chains: ptr16, state: ptr32) -> int:
    """Link the moves within the beam in order of cost, and give a link to the first."""
    best = state[_BEST]
    stop = 2 * state[_BEAM]
    move = state[_MOVES]
    while move:  # backwards, so that equals keep their order
        move -= _MOVE
        chain = 2 * (moves[move + _COST] - best)
        if chain <= stop:
            if chains[chain]:
                moves[move + _SOURCE] |= chains[chain]
            else:
                chains[chain + 1] = move
            chains[chain] = move + 1
    first = 0
    while stop >= 0:
        if chains[stop]:
            moves[chains[stop + 1] + _SOURCE] |= first
            first = chains[stop]
            chains[stop] = 0
        stop -= 2
    return first


@micropython.viper
def _select(
    new: ptr32,
    moves: ptr32,
    old: ptr32,
    link: int,
    buckets: ptr16,
    data: ptr32,
    pieces: ptr32,
    parents: object,
    outputs: object,
    log_sums: object,
    state: ptr32,
):
    """Make the new tokens. This is one loop because a call for each move would cost a third."""
    best = cost = state[_BEST]
    beam = state[_BEAM]
    stays = state[_COUNT] * _MOVE
    room = state[_CAPACITY] * _TOKEN
    written = 0
    while link and written < room:
        # The token that this move would make.
        move = link - 1
        cost = moves[move + _COST]
        link = moves[move + _SOURCE] & _HALF_MASK
        source = moves[move + _SOURCE] >> _HALF_BITS
        said = old[source + _SAID]
        past = old[source + _PAST]
        form = ends_word = 0
        if move < stays:
            key = old[source + _KEY]
            tags = old[source + _TAGS]
            waiting = old[source + _WAITING]
            holding = old[source + _HOLDING]
        else:
            key = data[moves[move + _ARC]]
            key ^= key & LAST  # clears it: `~` is miscompiled by viper before 1.27
            tags = moves[move + _PASSED]
            waiting = DEAD
            holding = cost
            form = ends_word = data[moves[move + _ARC] + 1] & OUTPUT_MASK
            if form & SPOKEN:  # the form's first field is its word, whichever way that was said
                at = form >> 2
                word = data[(pieces[at >> _WORD_BITS] >> 2) + (at & _WORD_MASK)]
                said = (said * _HASH_FACTOR + word + 1) & _HASH_MASK
            elif key & UNIT_MASK == ANY:
                key += state[_LEADER] - ANY  # it holds the phoneme that it absorbed
                past += 1 << _HALF_BITS
                ends_word = tags  # garbage needs a record only to remember them
        # Its twin, or else its rivals at the same node.
        node = key >> TARGET_SHIFT
        bucket = (node >> 1 ^ node >> (_BUCKET_BITS + 1)) & (_BUCKETS - 1)  # nodes are even
        rivals = first = 0
        other = buckets[bucket]
        while other:
            other -= 1
            if new[other + _KEY] >> TARGET_SHIFT == node:
                first = other  # a bucket's cheapest token comes last
                if new[other + _KEY] == key and new[other + _SAID] == said:
                    rivals = -1
                    break
                rivals += 1
            other = new[other + _NEXT]
        if rivals < 0:
            if waiting < new[first + _WAITING]:
                new[first + _WAITING] = waiting
            if holding < new[first + _HOLDING] + _SUM_STEPS and key & UNIT_MASK < state[_BLANK]:
                new[first + _HOLDING] = int(_either(holding, new[first + _HOLDING], log_sums))
            elif holding < new[first + _HOLDING]:
                new[first + _HOLDING] = holding
            continue
        if rivals:  # it cannot overtake the cheapest, so its lag counts twice against the beam
            lead = new[first + _WAITING]
            if new[first + _HOLDING] < lead:
                lead = new[first + _HOLDING]
            if rivals >= state[_RIVALS] or 2 * cost - best - lead > beam:
                continue
        if ends_word:
            record = int(append(parents, outputs, past & _HALF_MASK, tags, form))
            if not record:
                continue
            state[_SPARE] -= 1
            past += record - (past & _HALF_MASK)
            tags = 0
        new[written + _KEY] = key
        new[written + _SAID] = said
        new[written + _PAST] = past
        new[written + _TAGS] = tags
        new[written + _WAITING] = waiting
        new[written + _HOLDING] = holding
        new[written + _NEXT] = buckets[bucket]
        buckets[bucket] = written + 1
        written += _TOKEN
    # The next beam is a step wider than what this one had room for.
    beam = _BEAM_STEP + (beam if written < room else cost - best)
    state[_BEAM] = beam if beam < state[_WIDEST_BEAM] else state[_WIDEST_BEAM]
    state[_COUNT] = written // _TOKEN


@micropython.viper
def _empty_buckets(tokens: ptr32, buckets: ptr16, count: int):
    for token in range(0, count * _TOKEN, _TOKEN):
        node = tokens[token + _KEY] >> TARGET_SHIFT
        buckets[(node >> 1 ^ node >> (_BUCKET_BITS + 1)) & (_BUCKETS - 1)] = 0


@micropython.viper
def _find_ends(
    tokens: ptr32, moves: ptr32, data: ptr32, pieces: ptr32, log_sums: object, state: ptr32
) -> int:
    """List the moves that end the sentence, and give the list's end."""
    written = 0
    open_cost = end_cost = DEAD
    for token in range(0, state[_COUNT] * _TOKEN, _TOKEN):
        key = tokens[token + _KEY]
        arc = key >> TARGET_SHIFT
        at = (pieces[arc >> _WORD_BITS] >> 2) + (arc & _WORD_MASK)
        ends = int(data[at] >> TARGET_SHIFT == 0)  # the jump that ends a sentence comes first
        if ends or key & OPEN:
            cost = int(_either(tokens[token + _WAITING], tokens[token + _HOLDING], log_sums))
            if key & OPEN and cost < open_cost:
                open_cost = cost
            if ends:
                cost += data[at + 1] >> COST_SHIFT
            if ends or (tokens[token + _SAID] and cost < end_cost):
                moves[written + _COST] = cost
                moves[written + _SOURCE] = token
                moves[written + _PASSED] = data[at + 1] & OUTPUT_MASK if ends else UNFINISHED
                written += _MOVE
            if ends and cost < end_cost:
                end_cost = cost
    state[_OPEN_COST] = open_cost
    state[_END_COST] = end_cost
    return written
