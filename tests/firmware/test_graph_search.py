"""The graph search against enumeration, at its limits, on a line, and on the emulated board."""

import re
from itertools import product
from operator import attrgetter

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from offhook.blob import Blob
from offhook.result import MATCH, NO_MATCH
from offhook.vocabulary import Vocabulary
from offhook_tools.emulator import make_flash, run_script
from offhook_tools.emulator.recognition import BoardRecognizer
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.player import Player
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model.fitted import Bench
from offhook_tools.vocabulary import load_vocabulary
from offhook_tools.vocabulary.grammar import syntax
from offhook_tools.vocabulary.grammar.packing import pack_graph
from offhook_tools.vocabulary.grammar.word_graph import build_word_graph
from tests.support.demo_clips import clip, quiet
from tests.support.spoken_rows import frame, rows_of, search

SOUNDS = {"a": b"\0", "b": b"\1\0", "c": b"\0\1", "d": b"\2\2", "e": b"\1"}
WORD_PENALTY, PHONEME_BONUS = 6, 3
FIELDS = attrgetter("text", "value", "phonemes", "cost", "slots", "confidence")
FRAMES = 4
ROUNDING = 3  # eighths of a nat


def word(letter):
    return syntax.Word(letter, ((SOUNDS[letter],),)), letter


def joined(build, separator):
    return lambda parts: (
        build(*(part for part, _ in parts)),
        "(" + separator.join(pattern for _, pattern in parts) + ")",
    )


# Each is an expansion, and a regular expression for the same language.
GRAMMARS = st.recursive(
    st.sampled_from(list(SOUNDS)).map(word),
    lambda inner: st.one_of(
        st.lists(inner, min_size=2, max_size=3).map(joined(syntax.in_turn, "")),
        st.lists(inner, min_size=2, max_size=3).map(joined(syntax.one_of, "|")),
        inner.map(lambda one: (syntax.optional(one[0]), f"({one[1]})?")),
        inner.map(lambda one: (syntax.Repeat(one[0]), f"({one[1]})+")),
        inner.map(lambda one: (syntax.Tagged(one[0], "slot", None), one[1])),
        inner.map(lambda one: (syntax.Reference(syntax.Rule("rule", one[0])), one[1])),
    ),
    max_leaves=5,
)


def packed(model, expansion):
    file = pack_graph(build_word_graph(expansion, "test"), model.inventory)
    return Vocabulary(Blob(file), model.firmware)


def random_rows(model, seed, frames, highest):
    units = 0, 1, 2, model.blank
    costs = np.random.default_rng(seed).integers(highest, size=(frames, len(units)))
    return [frame(model, dict(zip(units, row - row.min(), strict=True))) for row in costs]


def forward_cost(rows, phonemes, blank):
    """CTC's forward algorithm, in floating point."""
    units = [blank] + [unit for phoneme in phonemes for unit in (phoneme, blank)]
    may_skip = [index > 1 and unit != units[index - 2] for index, unit in enumerate(units)]
    paths = np.zeros(len(units) + 2)
    paths[2] = 1
    for row in rows:
        chances = np.exp(np.array([row[unit] for unit in units]) / -8)
        paths[2:] = (paths[2:] + paths[1:-1] + paths[:-2] * may_skip) * chances
    return -8 * np.log(paths[-2:].sum() + 1e-300)


@pytest.fixture(scope="module")
def no_beam(model):
    trial = {"graph_search": [4000, WORD_PENALTY, 0, PHONEME_BONUS, 0]}
    return Bench(model.folder).model(trial).firmware


@settings(max_examples=120, deadline=None, derandomize=True)
@given(GRAMMARS, st.integers(0, 999), st.sampled_from([4, 16, 144]))
def test_every_result_is_in_the_language_and_distinct(model, grammar, seed, tokens):
    expansion, pattern = grammar
    rows = random_rows(model.firmware, seed, 9, 40)
    found = search(model.firmware, packed(model, expansion), rows, tokens=tokens).hypotheses()
    for one in found:
        assert re.fullmatch(pattern, one.text.replace(" ", ""))
        assert one.phonemes == b"".join(SOUNDS[letter] for letter in one.text.split())
        assert one.slots.get("slot", "") in one.text
    assert len({one.text for one in found}) == len(found)
    assert [one.cost for one in found] == sorted(one.cost for one in found)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(GRAMMARS, st.integers(0, 999))
def test_with_no_beam_the_result_is_the_best_sentence(model, no_beam, grammar, seed):
    expansion, pattern = grammar
    # With each word written once, a sentence has one way through the grammar.
    assume(all(pattern.count(letter) <= 1 for letter in SOUNDS))
    rows = random_rows(no_beam, seed, FRAMES, 60)
    sounds, totals = {}, {}
    for length in range(FRAMES + 1):
        for letters in product(SOUNDS, repeat=length):
            phonemes, text = b"".join(map(SOUNDS.get, letters)), " ".join(letters)
            if len(phonemes) <= FRAMES and re.fullmatch(pattern, "".join(letters)):
                sounds[text] = forward_cost(rows, phonemes, no_beam.blank)
                totals[text] = sounds[text] + WORD_PENALTY * length - PHONEME_BONUS * len(phonemes)
    assume(min(totals.values(), default=1000) < 1000)
    found = search(no_beam, packed(model, expansion), rows, n_best=50, tokens=1500).hypotheses()
    assume(not any(one.slots for one in found))  # sentences with the same slots add up
    assert totals[found[0].text if found else ""] <= min(totals.values()) + ROUNDING
    if found:
        assert found[0].cost == pytest.approx(sounds[found[0].text], abs=ROUNDING)


def test_thirty_seconds_of_words_with_rivals_from_the_start(model, tmp_path):
    (tmp_path / "a.jsgf").write_text("public <s> = (two | too | to | red {colour} | green)+;")
    said = ("two two " + "red green " * 70).strip()
    rows = rows_of(Lexicon(model), said)
    graph = search(model.firmware, load_vocabulary(model, grammar=tmp_path / "a.jsgf"), rows)
    assert len(rows) >= 980
    assert not graph.is_full()
    assert graph.hypotheses()[0].text.split()[2:] == said.split()[2:]


def test_more_words_than_the_history_holds_are_reported(model):
    grammar = packed(model, syntax.Repeat(syntax.one_of(word("a")[0], word("e")[0])))
    rows = [frame(model.firmware, {index & 1: 0}) for index in range(1000)]
    assert search(model.firmware, grammar, rows).is_full()


def test_more_ties_than_tokens(model):
    alike = (syntax.Word(f"w{index}", ((b"\0\1",),)) for index in range(1500))
    rows = [frame(model.firmware, {unit: 0}) for unit in (0, 1, model.firmware.blank)]
    graph = search(model.firmware, packed(model, syntax.one_of(*alike)), rows, n_best=20)
    assert len(graph.hypotheses()) == 20


def test_a_grammar_with_no_word_is_refused(model):
    with pytest.raises(OffhookError, match="no sentence"):
        packed(model, syntax.Garbage())


def test_ten_digits_in_groups_are_one_result_and_answered_at_once(model):
    groups = [clip("four-one-seven")] * 3 + [clip("six")]
    spoken = np.concatenate([part for group in groups for part in (quiet(0.8), group)])
    line = np.concatenate([spoken, quiet(3)])
    waits = {}
    for name in "digits:10", "digits":
        listener = Player(model, load_vocabulary(model, grammar=name))
        assert listener.hear(line).alternatives[0].value == "4174174176"
        waits[name] = (listener.samples_heard - len(spoken)) / 8000
    assert waits["digits:10"] < 0.8 < 1 < waits["digits"] < 2.2


@pytest.mark.parametrize(("length", "status"), [(9, NO_MATCH), (10, MATCH), (11, NO_MATCH)])
def test_ten_digits_match_no_other_length(model, length, status):
    listener = Player(model, load_vocabulary(model, grammar=f"digits:{length}"))
    result = listener.hear(clip("ten-digits"))
    assert result.status == status
    assert {len(one.value) for one in result.alternatives} <= {length}


def test_the_board_agrees_bit_for_bit_within_its_budgets(model, tmp_path):
    (tmp_path / "a.jsgf").write_text(
        "public <s> = [room] <GARBAGE> <digits> {room} | (maria | david) {who=x} <GARBAGE>;"
    )
    for grammar, name in (
        ("digits", "ten-digits"),
        ("digits:8", "ten-digits"),
        (tmp_path / "a.jsgf", "four-one-seven"),
    ):
        listener = Player(model, load_vocabulary(model, grammar=grammar))
        line = np.concatenate([clip(name), quiet(2)])
        board = BoardRecognizer(model, listener.vocabulary, listener.settings)
        (answer,), expected = board.recognize([line]), listener.hear(line)
        assert expected.alternatives
        assert list(map(FIELDS, answer.result.alternatives)) == list(
            map(FIELDS, expected.alternatives)
        )
        assert answer.result.explanation == expected.explanation
        assert answer.costs.peak_instructions <= 55e6
        assert answer.costs.answer_instructions <= 15e6
        assert answer.costs.heap_bytes <= 160 << 10


@pytest.mark.parametrize("grammar", ["number", "date", "code:XXX"])
def test_a_built_in_type_runs_in_the_recogniser_s_heap(model, grammar):
    player = Player(model, load_vocabulary(model, grammar=grammar), explain=False)
    line = np.concatenate([clip("four-one-seven"), quiet(2)])
    board = BoardRecognizer(model, player.vocabulary, player.settings, 128 << 10)
    (answer,), expected = board.recognize([line]), player.hear(line)
    assert expected.alternatives
    assert list(map(FIELDS, answer.result.alternatives)) == list(map(FIELDS, expected.alternatives))
    assert answer.costs.peak_instructions <= 40e6
    assert answer.costs.answer_instructions <= 20e6


def test_the_board_reads_keys_and_runs_tags_as_the_host_does(model):
    script = """
from offhook.keyed import read_keys
from offhook.model import Model
from offhook.result import Settings
from offhook.storage import open_blob
from offhook.vocabulary import Vocabulary

model = Model(open_blob("model.bin"))
for name, keys in ("currency", "098765432109*5"), ("date", "20230229"), ("digits:luhn", "1230"):
    print(read_keys(Vocabulary(open_blob(name), model), keys, Settings()).value or "refused")
"""
    names = "currency", "date", "digits:luhn"
    files = {name: bytes(load_vocabulary(model, grammar=name).blob.data) for name in names}
    run = run_script(script, make_flash({"model.bin": model.board_file, **files}))
    assert run.output.split() == ["98765432109.50", "refused", "1230"]
