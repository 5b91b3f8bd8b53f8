"""Lexical access and verification against plain reference searches, on seeded random cases."""

import numpy as np
import pytest
import torch

from offhook import tree
from offhook.blob import Blob
from offhook.build_up import BuildUp
from offhook.candidates import COST_SHIFT, LEAF_MASK
from offhook.lattice import Lattice
from offhook.lexical_access import LexicalAccess
from offhook.verification import (
    BACKWARDS,
    FORWARDS,
    HIGHEST_LIMIT,
    IMPOSSIBLE,
    LEVELS,
    Verifier,
    cleared,
    new_edge,
)
from offhook.vocabulary import Vocabulary
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list


def random_list(model, random, count):
    """Few phonemes, so that entries share beginnings, hold one another and sound alike."""
    forms = [bytes(random.integers(0, 6, random.integers(1, 8)).tolist()) for _ in range(count)]
    entries = [Entry(str(number), ((form,),)) for number, form in enumerate(forms)]
    return forms, Vocabulary(Blob(pack_list(entries, model.inventory)), model.firmware)


def random_places(model, random, count):
    places = random.integers(5, 25, (count, model.firmware.row_bytes)).astype(np.uint8)
    leaders = random.integers(0, 6, count)
    places[np.arange(count), leaders] = 0
    return list(zip(places, leaders.tolist(), strict=True))


def edit_distance(model, places, form, may_lose_opening=True):
    blank = model.firmware.blank
    edits = np.frombuffer(model.firmware.blob.table("edit_costs"), np.uint8).reshape(blank + 1, -1)
    missing = edits[blank].tolist()
    column = np.cumsum([0, *(missing[phoneme] for phoneme in form)]).tolist()
    if not may_lose_opening:
        column[1:] = [10_000] * len(form)
    for place, leader in places:
        costs = np.minimum(place[: blank + 1], edits[leader]).tolist()
        before, column = column, [column[0] + costs[blank]]
        for index, phoneme in enumerate(form):
            ways = before[index] + costs[phoneme], before[index + 1] + costs[blank]
            column.append(min(*ways, column[index] + missing[phoneme]))
    return column[-1]


def search(model, vocabulary, places, tokens):
    """Give (cost, entry number, phonemes) for each candidate, in rank order."""
    access, blob = LexicalAccess(model.firmware, tokens), vocabulary.blob
    access.start(vocabulary)
    for place, leader in places:
        access.advance(place, leader)
    found, spelt = [], bytearray(tree.MOST_PHONEMES)
    count = access.rank(tokens)
    for candidate in access.candidates[:count]:
        leaf = candidate & LEAF_MASK
        text = tree.read_entry(blob, tree.entry_of(blob.data, blob.pieces, leaf))[1]
        length = tree.spell(blob.data, blob.pieces, vocabulary.layout[tree.ROOT], leaf, spelt, 0)
        found.append((access.spent() + (candidate >> COST_SHIFT), int(text), bytes(spelt[:length])))
    return found


@pytest.mark.parametrize(("seed", "entries"), [*enumerate([1, 2, 5, 40, 300, 1500] * 2)])
def test_with_room_to_spare_lexical_access_is_the_edit_distance(model, seed, entries):
    random = np.random.default_rng(seed)
    forms, vocabulary = random_list(model, random, entries)
    places = random_places(model, random, random.integers(6, 9))
    found = search(model, vocabulary, places, 20_000)
    # Of entries that sound alike, the first stands for all.
    expected = [(edit_distance(model, places, form), forms.index(form), form) for form in forms]
    assert [cost for cost, _, _ in found] == sorted(cost for cost, _, _ in found)
    assert {one for one in found if one[0] < 250} == {one for one in expected if one[0] < 250}
    assert all(forms[number] == form for _, number, form in found)


@pytest.mark.parametrize("seed", range(8))
def test_with_little_room_an_entry_said_clearly_still_comes_first(model, seed):
    random = np.random.default_rng(seed)
    forms, vocabulary = random_list(model, random, 1500)
    said = max(forms[:20], key=len)
    places = [
        (place * 3 + 10, leader)
        for (place, _), leader in zip(random_places(model, random, 9), said, strict=False)
    ]
    for place, leader in places:
        place[leader] = 0
    assert search(model, vocabulary, places, 64)[0][::2] == (0, said)


def test_a_list_that_nothing_fits_still_offers_an_entry(model):
    entry = Entry("0", ((bytes(range(30)),),))
    vocabulary = Vocabulary(Blob(pack_list([entry], model.inventory)), model.firmware)
    access, blob = LexicalAccess(model.firmware, 64), vocabulary.blob
    access.start(vocabulary)
    access.advance(*random_places(model, np.random.default_rng(0), 1)[0])
    assert access.rank(1) == 0
    assert tree.read_entry(blob, tree.entry_of(blob.data, blob.pieces, access.nearest()))[1] == "0"


@pytest.mark.parametrize("seed", range(12))
def test_the_lattice_ranks_each_word_by_its_best_start_and_end(model, seed):
    random = np.random.default_rng(seed)
    forms, vocabulary = random_list(model, random, 12)
    places, blob = random_places(model, random, 7), vocabulary.blob
    starts, rest = [0, *random.integers(-10, 60, 6).tolist()], cleared(new_edge())
    lattice = Lattice(model.firmware, 1000, 8, 12)
    lattice.start(vocabulary, tree.ROOT)
    for index, (place, leader) in enumerate(places):
        lattice.take(place, leader, index + 1, starts[index])
        rest[index + 1] = int(random.integers(0, 60))
    rest[len(places)] = 0

    def cost(form):
        return min(
            starts[start] + edit_distance(model, places[start:end], form, start == 0) + rest[end]
            for start in range(len(places))
            for end in range(start + 1, len(places) + 1)
        )

    found = {}
    for rank in range(lattice.rank(rest, True, 20)):
        entry = tree.entry_of(blob.data, blob.pieces, lattice.leaf(rank))
        assert found.setdefault(forms[int(tree.read_entry(blob, entry)[1])], rank) == rank
    best = min(map(cost, forms))
    near = {form: cost(form) for form in forms if cost(form) < best + 60}
    assert {form: lattice.cost(found[form]) for form in near} == near


def stored(model, rows):
    verifier = Verifier(model.firmware)
    for row in rows:
        verifier.store(row)
    return verifier


def edge_at(boundary):
    edge = cleared(new_edge())
    edge[boundary] = 0
    return edge


def say(verifier, form):
    verifier.count = len(form)
    verifier.phonemes[: len(form)] = bytes(form)
    return verifier


def random_rows(model, random, count):
    return random.choice(list(LEVELS[:9]), (count, model.firmware.row_bytes)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(30))
def test_verification_is_ctc_s_forward_sum_from_either_end(model, seed):
    random = np.random.default_rng(seed)
    rows = random_rows(model, random, random.integers(1, 25))
    form = random.integers(0, 3, random.integers(1, 9)).tolist()
    verifier, start, end = say(stored(model, rows), form), edge_at(0), edge_at(len(rows))
    scores = -torch.tensor(rows).double() / 8
    expected = torch.nn.functional.ctc_loss(
        scores, torch.tensor(form), (len(rows),), (len(form),), model.firmware.blank, "sum"
    ).item()
    for way in (start, end, FORWARDS), (end, start, BACKWARDS):
        found = verifier.span(*way, HIGHEST_LIMIT)
        if np.isinf(expected):
            assert found >= IMPOSSIBLE
        else:
            assert found == pytest.approx(8 * expected, abs=4)
            assert verifier.span(*way, found + 40) == pytest.approx(found, abs=1)
            assert verifier.span(*way, found) >= IMPOSSIBLE


def test_a_word_is_found_between_the_edges_that_suit_it(model):
    blank, rows = model.firmware.blank, np.full((9, model.firmware.row_bytes), 114, np.uint8)
    rows[range(9), [7, 7, blank, 1, blank, 2, blank, 9, blank]] = 0
    before, after = edge_at(0), edge_at(9)
    before[2], after[7] = 30, 20
    verifier = say(stored(model, rows), [1, 2])
    assert (verifier.span(before, after, FORWARDS, 1000), verifier.boundary) == (50, 7)
    assert (verifier.span(after, before, BACKWARDS, 1000), verifier.boundary) == (50, 2)


def test_a_stored_cost_is_its_nearest_level(model):
    row, recalled = bytearray(model.firmware.row_bytes), bytearray(model.firmware.row_bytes)
    for cost in range(256):
        row[4:6] = cost, 255 - cost
        stored(model, [row]).recall(0, recalled)
        for unit in range(model.firmware.blank + 1):
            assert abs(recalled[unit] - row[unit]) == min(abs(one - row[unit]) for one in LEVELS)


def test_the_string_drops_gaps_joins_runs_and_keeps_runners_up(model):
    firmware, blank = model.firmware, model.firmware.blank
    build_up, places = BuildUp(firmware), []
    for costs in (
        {blank: 0},
        {5: 0, 7: 9},
        {5: 0, blank: 3},
        {blank: 0},
        {5: 0},
        {6: 20, blank: 0},
        {blank: 0},
    ):
        if build_up.step(bytearray(costs.get(unit, 200) for unit in range(firmware.row_bytes))):
            places.append((build_up.place_leader, build_up.place[7], build_up.place[blank]))
    assert places == [(5, 12, 203), (5, 200, 200), (6, 200, 0)]
    assert build_up.string[: build_up.length] == bytes([5, 5])
