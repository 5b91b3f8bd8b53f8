"""The arithmetic of `evaluate`, and the harder copies that it plays."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.blob import Blob
from offhook.result import MATCH, NO_INPUT, NO_MATCH, Hypothesis, Result
from offhook.vocabulary import Vocabulary
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.acceptance import acceptance
from offhook_tools.evaluation.entries import Entries
from offhook_tools.evaluation.grammar_figures import grammar_figures
from offhook_tools.evaluation.grammar_trials import try_grammar, try_n_best
from offhook_tools.evaluation.judge import Trial, is_right
from offhook_tools.evaluation.list_figures import list_figures
from offhook_tools.evaluation.list_trials import try_list
from offhook_tools.evaluation.shares import share
from offhook_tools.evaluation.tempo import change_tempo
from offhook_tools.evaluation.word_errors import Edits, confused_words, count_edits, word_error
from offhook_tools.manifest import Clip
from offhook_tools.vocabulary import vocabulary_of_texts
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list
from offhook_tools.vocabulary.lists.unpacking import unpack_list


class Scripted:
    """A player whose "audio" is the result to give, so that the figures can be known."""

    def __init__(self, model):
        self.model = model

    def hear(self, result):
        return result


def take(said, status, heard, confidence=900, slots=None, **explanation):
    for hypothesis in heard[:1]:
        hypothesis.confidence = confidence
    result = Result(status, heard)
    result.explanation = {"frames": 20, **explanation}
    return Clip(audio_filepath="a.wav", text=said, slots=slots), result


@pytest.fixture(scope="module")
def entries(model):
    return Entries(vocabulary_of_texts(model, ["Reed", "Reid", "Smith", "Müller, José", "Jones"]))


@pytest.fixture(scope="module")
def figures(model, entries):
    def heard(said, status, texts, confidence, candidates, learned):
        hypotheses = [Hypothesis(text, "", min(entries.sounds(text)), 0) for text in texts]
        lengths = {"fixed": 3, "learned": learned}
        return take(
            said, status, hypotheses, confidence, candidates=candidates, list_lengths=lengths
        )

    others = ["Reed", "Reid", "Jones"]
    takes = [
        heard("Smith", MATCH, ["Smith", "Jones"], 900, ["Smith", *others], 1),
        heard("müller josé", NO_MATCH, ["Müller, José"], 100, ["Jones", "Müller, José"], 2),
        heard("Reid", MATCH, ["Reed", "Reid"], 500, others, 2),
        heard("Smith", MATCH, ["Jones"], 950, [*others, "Smith"], 1),
        heard("Jones", NO_INPUT, [], 0, [], 0),
        heard("umbrella", MATCH, ["Jones"], 800, others, 1),
        heard("", NO_INPUT, [], 0, [], 0),
    ]
    return list_figures(try_list(Scripted(model), entries, takes), 0.3, 5)


def counted(one):
    return one.count, one.total


def test_the_first_choice_counts_whatever_the_threshold_and_a_sound_alike_is_wrong(figures):
    assert counted(figures.first_choice_error) == (3, 5)
    assert counted(figures.sound_alikes) == (1, 5)
    assert {n: one.count for n, one in figures.top_n_error.items()} == {1: 3, 2: 2, 3: 2, 5: 2}


def test_clips_that_name_no_entry_count_only_under_acceptance(figures):
    assert figures.out_of_list == ["umbrella", ""]
    assert counted(figures.acceptance.others_accepted) == (1, 2)
    assert counted(figures.acceptance.right_kept) == (1, 2)
    assert counted(figures.acceptance.wrong_accepted) == (2, 3)


def test_inclusion_and_effort(figures):
    assert [figures.inclusion_error[n].count for n in (1, 2, 5, 500)] == [4, 2, 1, 1]
    learned = figures.rules["learned"]
    assert (learned.mean_length, learned.inclusion_error.count) == (6 / 5, 2)
    assert (learned.fixed_length, learned.saved) == (2, pytest.approx(1 - 6 / 8))
    assert figures.rules["fixed"].mean_length == 11 / 5  # never more than were found


def test_calibration_error_and_the_most_confident_confusion_first(figures):
    gaps = abs(0.9 + 0.95 - 1) + abs(0.1 - 1) + 0.5 + 0
    assert figures.acceptance.calibration_error == pytest.approx(gaps / 5)
    assert [(one.said, one.heard) for one in figures.confusions] == [
        ("Smith", "Jones"),
        ("Reid", "Reed"),
        ("Jones", ""),
    ]


def test_taking_an_entry_out_takes_its_sound_alikes_too(model, entries):
    assert [one.text for one in unpack_list(entries.without(["Reid", "Jones"], model))] == [
        "Smith",
        "Müller, José",
    ]
    assert entries.without([one.text for one in entries.all], model) is None


@pytest.mark.parametrize("count", [1, 7, 900])
def test_a_packed_list_reads_back(model, count):
    rng = np.random.default_rng(count)

    def form():
        return tuple(bytes(rng.integers(5, size=n).tolist()) for n in rng.integers(1, 5, size=2))

    made = [Entry(f"é{n}", (form(), form()), str(n), rng.uniform(1, 9)) for n in range(count)]
    packed = pack_list(made, model.inventory)
    read = unpack_list(Vocabulary(Blob(packed), model.firmware))
    assert [(e.text, e.value, set(map(b"".join, e.forms))) for e in read] == [
        (e.text, e.value, set(map(b"".join, e.forms))) for e in made
    ]
    ratios = [new.weight / old.weight for new, old in zip(read, made, strict=True)]
    assert max(ratios) / min(ratios) < 1.15


def test_word_errors():
    assert count_edits("One, two: THREE", "one two three") == Edits(0, 0, 0, 3)
    assert count_edits("one two three four five", "won two four five six") == Edits(1, 1, 1, 5)
    assert count_edits("we'll go", "well go").errors == 1
    assert count_edits("one two", "") == Edits(0, 2, 0, 2)
    assert confused_words("one two three", "won two") == [("one", "won"), ("three", "")]
    assert word_error([Edits(1, 0, 0, 1), Edits(0, 0, 0, 9)]).rate == 0.1


def test_a_grammar_by_slots_and_by_rate(model):
    def heard(said, text, frames, slots=None, filled=None):
        return take(said, MATCH, [Hypothesis(text, "", b"", 0, filled)], slots=slots, frames=frames)

    takes = [
        heard("nine nine", "nine", 10),
        heard("nine nine", "nine nine", 40, {"n": "Nine"}, {"n": "nine"}),
        heard("nine nine", "nine nine", 20, {"n": "nine"}, {"n": "nine", "extra": "x"}),
        heard("", "nine", 20),
    ]
    found = grammar_figures(try_grammar(Scripted(model), takes), [], 0.3)
    assert (found.out_of_grammar, found.errors.deletions) == (1, 1)
    assert counted(found.errors.word_error) == (1, 6)
    assert counted(found.errors.slot_error) == (1, 2)
    assert [one.word_error.count for one in found.by_rate.values()] == [0, 0, 1]
    assert [one.phoneme_rate for one in found.by_rate.values()] == pytest.approx([5, 10, 20])
    assert {(one.said, one.heard) for one in found.confusions} == {("", "extra=x"), ("nine", "")}


def test_each_way_of_choosing_among_the_first_n(model):
    texts = ["two", "seven seven", "two two two", "five five five", "nine nine five"]
    player = Scripted(model)
    player.but = lambda **options: player
    player.recognizer = SimpleNamespace(picker=SimpleNamespace(vowels=4))
    takes = [take("nine nine five", MATCH, [Hypothesis(text, "", b"", 0) for text in texts])]
    (trial,) = try_n_best(player, takes)
    assert {way: texts[order[0]] for way, order in trial.orders.items()} == {
        "oracle": "nine nine five",
        "ideal phoneme rate": "five five five",
        "ideal vowel rate": "two two two",
        "estimated vowel rate": "seven seven",
    }
    oracle = grammar_figures([], [trial], 0.3).by_n["oracle"]
    assert [oracle[n].count for n in (1, 3, 5)] == [3, 3, 0]


def test_intervals():
    found = share([True] * 100 + [False] * 900)
    assert (found.low, found.high) == pytest.approx((0.082, 0.119), abs=0.003)  # the binomial's
    assert (share([False] * 100).high, share([True] * 100).low) == (0.03, 0.97)
    assert (share([]).rate, str(share([]))) == (None, "-")
    # Ten errors in one clip are weaker evidence than one in each of ten.
    assert share([10] + [0] * 19, [10] * 20).high > share([1, 0] * 10, [10] * 20).high


@pytest.mark.parametrize("tempo", [0.5, 0.8, 1.4, 2])
def test_tempo_keeps_the_pitch_and_the_level(tempo):
    tone = (8000 * np.sin(2 * np.pi * 110 * np.arange(16000) / 8000)).astype(np.int16)
    changed = change_tempo(tone, tempo)
    assert len(changed) == round(16000 / tempo)
    assert np.abs(np.fft.rfft(changed, 80000)).argmax() / 10 == pytest.approx(110, abs=1)
    assert changed.std() == pytest.approx(tone.std(), rel=0.05)


@pytest.fixture
def word():
    samples = np.random.default_rng(1).normal(0, 20, 12000)
    samples[4000:8000] += 3000 * np.sin(np.arange(4000))
    return samples.astype(np.int16)


def test_noise_is_set_against_the_speech_and_seeded(word):
    noises = mixing.synthetic_ambience(np.random.default_rng(0))
    noisy, again = (mixing.add_ambience(word, noises, 10, np.random.default_rng(2)) for _ in "ab")
    assert mixing.speech_span(word) == slice(4000, 8000)
    assert word[4000:8000].var() / (noisy - word).var() == pytest.approx(10, rel=0.01)
    assert np.array_equal(noisy, again)
    assert mixing.quiet_line(word, 8000, np.random.default_rng(0)).std() == pytest.approx(20, abs=4)


def test_events_lie_on_both_sides_and_leave_the_word_alone(word):
    rng = np.random.default_rng(3)
    mixed = mixing.add_events(word, mixing.synthetic_events(rng), rng)
    start = mixed.tobytes().index(word[4000:8000].tobytes()) // 2
    for side in (mixed[:start], mixed[start + 4000 :]):
        assert 500 < np.abs(side).max() < 3200


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(1, 700), st.sampled_from([0, 1, 32767, -32768]), st.floats(0.5, 2))
def test_a_tiny_silent_or_full_scale_clip_can_be_changed(length, level, tempo):
    rng, samples = np.random.default_rng(0), np.full(length, level, np.int16)
    sounds = [rng.standard_normal(300)]
    faster = change_tempo(samples, tempo)
    assert len(faster) == round(length / tempo)
    assert len(mixing.add_ambience(faster, sounds, 10, rng)) == len(faster)
    assert len(mixing.add_events(faster, sounds, rng)) > length


def test_what_callers_met_makes_up_all_the_clips(figures):
    met = figures.outcomes
    assert list(map(counted, (met.right, met.wrong, met.asked_again))) == [(1, 7), (3, 7), (3, 7)]


@pytest.mark.parametrize(
    ("truth", "answer", "expected"),
    [
        ({"text": "oh five", "value": "05"}, ("zero five", "05", {}), True),
        ({"text": "one five", "value": "1.5"}, ("one five", "15", {}), False),
        ({"text": "Ann Lee", "value": 41}, ("Ann Lee", "42", {}), False),
        ({"text": "Ann Lee", "value": 41}, ("ann lee.", "", {}), True),
        ({"text": "a", "slots": {"size": "Large"}}, ("b", "", {"size": "large"}), True),
        ({"text": "a", "slots": {}}, ("a", "", {"size": "large"}), False),
        ({}, ("", "", {}), False),
    ],
)
def test_the_judge_goes_by_slots_then_value_then_words(truth, answer, expected):
    text, value, slots = answer
    clip = Clip(audio_filepath="a.wav", **truth)
    assert is_right(clip, Hypothesis(text, value, b"", 0, slots)) == expected


def test_digit_error_counts_the_values_characters(model):
    clip = Clip(audio_filepath="a.wav", text="oh one two", value="012")
    takes = [
        (clip, take("", MATCH, [Hypothesis(text, value, b"", 0)])[1])
        for text, value in (("zero twelve", "012"), ("oh one", "01"))
    ]
    found = grammar_figures(try_grammar(Scripted(model), takes), [], 0.3).errors
    assert (counted(found.digit_error), counted(found.first_choice_error)) == ((1, 6), (1, 2))


def test_the_suggested_threshold_weighs_wrong_answers_against_second_questions():
    def trials(count, is_right, confidence, status):
        return [Trial(Clip(audio_filepath="a"), "a", True, is_right, status, confidence)] * count

    some = trials(40, True, 0.99, MATCH) + trials(11, True, 0.72, NO_MATCH)
    some += trials(1, False, 0.71, NO_MATCH) + trials(1, False, 0.66, NO_MATCH)
    some += trials(5, False, 0.95, NO_MATCH)  # cut short: no threshold accepts these
    found = acceptance(0.8, some)
    assert found.suggested_threshold == 0.7
    assert (found.at_suggested.right.count, found.at_suggested.wrong.count) == (51, 1)
    assert acceptance(0.8, some + trials(1, False, 0.71, NO_MATCH)).suggested_threshold == 0.8
    assert acceptance(0.8, some[:49]).suggested_threshold is None
