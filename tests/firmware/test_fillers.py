"""What a plain list hears around its entries, and what it answers when several fit."""

from pathlib import Path

import pytest

from offhook import candidates, lexical_access, tree, tree_walk
from offhook.blob import Blob
from offhook.vocabulary import Vocabulary
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts
from offhook_tools.vocabulary.language import read_fillers, read_letters
from offhook_tools.vocabulary.lists.entry import Entry
from offhook_tools.vocabulary.lists.packing import pack_list
from offhook_tools.vocabulary.lists.unpacking import unpack_list
from tests.support.perfect_caller import hear, listening, values

TEXTS = [
    *("Henderson", "Round", "Around", "Umbrella", "Brella", "Customer Service", "Customer"),
    *("Good Morning Vietnam", "Vietnam", "Please", "Four", "Michael Harris"),
]


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def names(model):
    return vocabulary_of_texts(model, TEXTS)


def packed(model, entries):
    return Vocabulary(Blob(pack_list(entries, model.inventory)), model.firmware)


@pytest.mark.parametrize(
    "said",
    [
        *("uh Henderson", "Henderson please", "um I'd like Henderson thank you"),
        *("hi, can I speak to Henderson", "could you put me through to Henderson please thanks"),
    ],
)
def test_fillers_are_heard_by_default_and_left_out(lexicon, names, said):
    result = hear(lexicon, names, said)
    assert (result.status, result.text, result.sure) == ("match", "Henderson", True)


@pytest.mark.parametrize("text", TEXTS)
def test_an_entry_is_never_taken_for_a_filler_and_another_entry(lexicon, names, text):
    assert hear(lexicon, names, text).text == text


def test_fillers_can_be_turned_off(model, lexicon):
    bare = vocabulary_of_texts(model, TEXTS, fillers=False)
    assert hear(lexicon, bare, "can I speak to Henderson").status == "no-match"


@pytest.mark.parametrize("said", ["purple Customer Service", "Customer Service tonight"])
def test_an_unknown_word_beside_a_long_entry_only_stops_it_being_sure(lexicon, names, said):
    recognizer = listening(lexicon, names, said)
    for result in recognizer.result(), recognizer.result():
        assert (result.text, result.sure) == ("Customer Service", False)


@pytest.mark.parametrize(
    "said",
    [
        *("purple Four", "forward", "can I speak to", "Michael Davis"),
        "my brother wrote about Customer Service yesterday morning",
    ],
)
def test_other_speech_is_refused(lexicon, names, said):
    assert hear(lexicon, names, said).status == "no-match"


@pytest.mark.parametrize(
    ("said", "goes_on"),
    [
        ("can I speak to", True),
        ("Customer", True),
        ("uh Henderson", False),
        ("Round thanks", False),
    ],
)
def test_it_waits_only_while_the_answer_may_go_on(lexicon, names, said, goes_on):
    recognizer = listening(lexicon, names, said + ",")
    assert recognizer.searches[names.kind].could_go_on() == goes_on


def test_the_operator_is_heard_only_when_allowed_and_after_any_entry(model, lexicon, names):
    assert hear(lexicon, names, "operator please").status == "no-match"
    assert hear(lexicon, names, "get me a human", operator=True).slots == {"command": "operator"}
    listed = hear(lexicon, vocabulary_of_texts(model, ["Operator"]), "operator", operator=True)
    assert (listed.text, listed.slots) == ("Operator", {})
    assert [one.text for one in unpack_list(names)] == TEXTS


def test_entries_that_sound_alike_are_ambiguous_unless_they_share_a_value(model, lexicon):
    def result(*numbers, **settings):
        texts = zip(("Jon Reed", "John Reid", "Jon Reed"), numbers, strict=False)
        entries = [Entry(text, lexicon.forms(text), value) for text, value in texts]
        return hear(lexicon, packed(model, entries), "John Reed", **settings)

    several = result("1", "2", "3")
    assert (several.status, several.text, several.value) == ("ambiguous", "", "")
    assert (values(several), several.sure) == (["1", "2", "3"], False)
    assert result("", "").status == "ambiguous"
    assert (result("7", "7").value, result("7", "7").choices) == ("7", [])
    first, second, _ = (one.entry for one in several.choices)
    assert values(result("1", "2", "3", refused=(first,))) == ["2", "3"]
    assert result("1", "2", "3", refused=(first, second)).value == "3"


def test_the_threshold_for_sure_is_a_setting(lexicon, names):
    result = hear(lexicon, names, "Henderson", sure_threshold=1000)
    assert (result.status, result.sure) == ("match", False)


@pytest.mark.parametrize("others", [0, 650, 730])  # so that some runs cross the end of a piece
@pytest.mark.parametrize("is_released", [False, True])
def test_every_namesake_is_a_choice(model, lexicon, monkeypatch, others, is_released):
    forms = lexicon.forms("Henderson")
    entries = [Entry("Henderson", forms, str(n), 50 if n == 17 else 1) for n in range(300)]
    entries += [Entry("", ((bytes([0, 1]),),))] * others
    with monkeypatch.context() as patch:
        if is_released:  # with no echoes, and a layout of two fields
            patch.setattr(tree, "ECHO", 0)
            patch.setattr(tree, "LAYOUT_FIELDS", 2)
        vocabulary = packed(model, entries)
    result = hear(lexicon, vocabulary, "Henderson")
    assert (len(result.choices), len(result.alternatives)) == (300, 8)
    assert values(result) == sorted(map(str, range(300)))
    assert result.alternatives[0].value == "17"


def test_options_that_a_compiled_list_lacks_are_refused(model, names, tmp_path):
    (path := tmp_path / "names.bin").write_bytes(names.blob.data)
    assert load_vocabulary(model, path, fillers=True).choices == len(TEXTS)
    released = Path(__file__).parents[1] / "stored" / "list-1.bin"
    for file, option in (
        (path, {"fillers": False}),
        (path, {"spelled": True}),
        (released, {"fillers": True}),
    ):
        with pytest.raises(OffhookError, match="already compiled"):
            load_vocabulary(model, file, **option)


def test_the_dictionary_has_every_word_of_the_language_files(model, lexicon):
    letters = read_letters(model)
    groups = [
        *vars(read_fillers(model)).values(),
        letters.joiners,
        letters.ignored,
        letters.repeats,
    ]
    groups += [*letters.names.values(), *letters.alphabet.values(), *letters.examples.values()]
    assert [
        word for group in groups for text in group for word in lexicon.unknown_words(text)
    ] == []


@pytest.mark.parametrize("kernels", [candidates, tree_walk])
def test_constants_that_a_kernel_must_repeat_agree(kernels):
    originals = vars(lexical_access) | {"_" + name: value for name, value in vars(tree).items()}
    repeated = {
        name: value
        for name, value in vars(kernels).items()
        if name in originals and name.isupper() and name.startswith("_")
    }
    assert len(repeated) >= 5
    assert repeated == {name: originals[name] for name in repeated}
