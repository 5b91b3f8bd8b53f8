"""Lexical access and verification against plain reference searches, on seeded random cases."""

import numpy as np
import pytest
import torch

from offhook import tree
from offhook.blob import Blob
from offhook.build_up import BuildUp
from offhook.lexical_access import LexicalAccess
from offhook.verification import IMPOSSIBLE, Verifier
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


def edit_distance(model, places, form):
    blank = model.firmware.blank
    edits = np.frombuffer(model.firmware.blob.table("edit_costs"), np.uint8).reshape(blank + 1, -1)
    missing = edits[blank].tolist()
    column = np.cumsum([0, *(missing[phoneme] for phoneme in form)]).tolist()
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
        leaf = candidate & 0x3FFFFF
        text = tree.read_entry(blob, tree.entry_of(blob.data, blob.pieces, leaf))[1]
        length = tree.spell(blob.data, blob.pieces, vocabulary.layout[tree.ROOT], leaf, spelt)
        found.append((access.spent() + (candidate >> 22), int(text), bytes(spelt[:length])))
    return found


@pytest.mark.parametrize(("seed", "entries"), [*enumerate([1, 2, 5, 40, 300, 1500] * 2)])
def test_with_room_to_spare_lexical_access_is_the_edit_distance(model, seed, entries):
    random = np.random.default_rng(seed)
    forms, vocabulary = random_list(model, random, entries)
    places = random_places(model, random, random.integers(6, 9))
    found = search(model, vocabulary, places, 20_000)
    expected = [(edit_distance(model, places, form), n, form) for n, form in enumerate(forms)]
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
    places = random_places(model, np.random.default_rng(0), 1)
    assert [form for _, _, form in search(model, vocabulary, places, 64)] == [bytes(range(30))]


@pytest.mark.parametrize("seed", range(30))
def test_verification_is_ctc_s_forward_sum(model, seed):
    random, firmware = np.random.default_rng(seed), model.firmware
    rows = random.integers(0, 60, (random.integers(1, 25), firmware.row_bytes)).astype(np.uint8)
    form = random.integers(0, 3, random.integers(1, 9)).tolist()
    verifier = Verifier(firmware, 30)
    for row in rows:
        verifier.store(row)
    scores = -torch.tensor(rows).double() / 8
    expected = torch.nn.functional.ctc_loss(
        scores, torch.tensor(form), (len(rows),), (len(form),), firmware.blank, "sum"
    ).item()
    found = verifier.cost(bytes(form), len(form))
    if np.isinf(expected):
        assert found == IMPOSSIBLE
    else:
        assert found == pytest.approx(8 * expected, abs=4)
        assert verifier.cost(bytes(form), len(form), found + 40) == pytest.approx(found, abs=1)
        assert verifier.cost(bytes(form), len(form), found) == IMPOSSIBLE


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
