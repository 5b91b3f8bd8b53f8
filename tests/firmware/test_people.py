"""A directory of people: the ways to ask for one, narrowing down, spelling, and the keypad."""

import random

import pytest

from offhook.keypad import by_keys
from offhook.result import Settings
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts
from offhook_tools.vocabulary.lists.unpacking import spoken_texts, unpack_list
from tests.support.perfect_caller import hear, listening, values

STAFF = """\
Title,First name,Surname,Department,Extension,Alias,Pronunciation
Dr.,Anjali,Patel,Oncology,1
,Rajesh,Patel,Billing,2
,Maria,Garcia,Billing,3
,Maria,Garcia,Cardiology,4
,Maria,Garcia,Pediatrics,5
,Robert,Smith,Pharmacy,6
,Liz,Smith,Pharmacy,7
,Sarah,Lloyd-Jones,Billing,8
,Jorge,García Hernández,Oncology,9
,Michael,Harris,Billing,10
,Susan,Davis,Billing,11,The Boss
,Jon,Reed,Billing,12
,John,Reid,Oncology,13
,,Gift Shop,Gift Shop,14
,Ann,Nguyen,Billing,15,,Ann Win
Mr,Carl,Hunter,Billing,16
Mrs,Vera,Hunter,Billing,17
,William,Baker,Billing,18
,Bill,Baker,Oncology,19
,Maria,de la Cruz,Billing,20
"""


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def directory_of(model, tmp_path_factory):
    def load(text):
        (path := tmp_path_factory.mktemp("people") / "staff.csv").write_text(text, "utf-8")
        return load_vocabulary(model, path)

    return load


@pytest.fixture(scope="module")
def staff(directory_of):
    return directory_of(STAFF)


def numbers(result):
    return sorted(map(int, filter(None, values(result))))


@pytest.mark.parametrize(
    ("said", "number"),
    [
        *(("Robert Smith", 6), ("can I speak to Robert Smith please", 6), ("Bob Smith", 6)),
        *(("Elizabeth Smith", 7), ("Beth Smith", 7), ("Doctor Anjali Patel", 1)),
        *(("Anjali Patel", 1), ("Doctor Patel", 1), ("Patel in billing", 2)),
        *(("Maria Garcia in cardiology", 4), ("Garcia from pediatrics please", 5)),
        *(("Maria Garcia billing", 3), ("Sarah Lloyd Jones", 8), ("Sarah Lloyd", 8)),
        *(("Sarah Jones", 8), ("Jorge Hernandez", 9), ("the boss", 11), ("Ann Win", 15)),
        *(("the gift shop please", 14), ("mister Michael Harris", 10), ("William Baker", 18)),
        ("Bill Baker", 19),
    ],
)
def test_each_way_of_asking(lexicon, staff, said, number):
    result = hear(lexicon, staff, said)
    assert (result.status, numbers(result), result.sure) == ("match", [number], True)


@pytest.mark.parametrize(
    ("said", "choices"),
    [
        *(("Maria Garcia", [3, 4, 5]), ("Smith", [6, 7]), ("Smith in pharmacy", [6, 7])),
        *(("John Reed", [12, 13]), ("mister Smith", [6, 7]), ("Doctor Smith", [6, 7])),
    ],
)
def test_namesakes_are_choices(lexicon, staff, said, choices):
    result = hear(lexicon, staff, said)
    assert (result.status, result.text, result.sure) == ("ambiguous", "", False)
    assert (numbers(result), len(result.choices)) == (choices, len(choices))


@pytest.mark.parametrize(
    ("said", "number"),
    [
        *(("Harris", 10), ("Win", 15), ("missus Hunter", 17), ("Doctor Robert Smith", 6)),
        ("Robert Smith in cardiology", 6),
    ],
)
def test_half_a_name_or_a_word_that_disagrees_is_not_sure(lexicon, staff, said, number):
    result = hear(lexicon, staff, said)
    assert (result.status, numbers(result), result.sure) == ("match", [number], False)


@pytest.mark.parametrize("said", ["Michael Davis", "Susan Harris", "Robert Smithson", "Maria"])
def test_a_stranger_is_never_sure(lexicon, staff, said):
    assert not hear(lexicon, staff, said, threshold=0, sure_threshold=0).sure


def test_a_result_has_the_person_s_names(lexicon, staff):
    result = hear(lexicon, staff, "Doctor Patel")
    slots = {"title": "Dr.", "first": "Anjali", "surname": "Patel", "department": "Oncology"}
    assert (result.text, result.slots) == ("Anjali Patel", slots)


def test_spanish_names_have_their_spanish_reading_too(model, staff):
    said = dict(spoken_texts(staff))
    assert (model.inventory.encode("HH OW R HH EY".split()),) in said["Jorge"]
    assert len(said["Robert"]) == 1
    hernandez = model.inventory.encode("EH R N AA N D EH S".split())
    assert any(form[-1] == hernandez for form in said["García Hernández"])


def test_it_waits_for_the_surname_after_a_first_name(lexicon, staff):
    for said, goes_on in ("Robert,", True), ("Robert Smith,", False):
        assert listening(lexicon, staff, said).searches[staff.kind].could_go_on() == goes_on


@pytest.mark.parametrize(
    ("first", "then", "choices"),
    [
        *(("Smith", "Robert", [6]), ("Smith", "uh Bob please", [6]), ("Smith", "Liz Smith", [7])),
        *(("Maria Garcia", "cardiology", [4]), ("Maria Garcia", "in billing", [3])),
        *(("Maria Garcia", "Maria", [3, 4, 5]), ("Smith", "Michael Harris", [])),
    ],
)
def test_narrowing_down(lexicon, staff, first, then, choices):
    among = hear(lexicon, staff, first).choices
    assert numbers(hear(lexicon, staff, then, among=among)) == choices


def test_nobody_who_was_refused_is_offered_again(lexicon, staff):
    refused = (next(iter(hear(lexicon, staff, "Maria Garcia").choices)).entry,)
    again = hear(lexicon, staff, "Maria Garcia", refused=refused)
    assert len(again.choices) == 2
    assert refused[0] not in [one.entry for one in [*again.choices, *again.alternatives]]


def test_the_operator_is_heard_in_every_question(lexicon, staff):
    for settings in {}, {"among": hear(lexicon, staff, "Smith").choices}, {"spelled": True}:
        assert hear(lexicon, staff, "operator", **settings).status == "no-match"
        result = hear(lexicon, staff, "operator", operator=True, **settings)
        assert (result.status, result.slots) == ("match", {"command": "operator"})


def test_namesakes_in_other_departments_are_not_joined(lexicon, directory_of):
    people = directory_of("First,Last,Department\nAl,Lee,Sales\nAl,Lee,Legal\nAl,Lee,Legal\n")
    assert len(hear(lexicon, people, "Al Lee").choices) == 2


def test_whole_names_with_departments(lexicon, directory_of):
    people = directory_of("Name,Department,Ext\nAl Lee,Sales,1\nAl Lee,Legal,2\n")
    assert numbers(hear(lexicon, people, "Al Lee in legal")) == [2]


@pytest.mark.parametrize("count", [1010, 1011, 1012, 2500])  # a group runs on from piece to piece
def test_any_number_of_namesakes(lexicon, directory_of, count):
    firsts = random.Random(count).choices(["Ann", "Carl", "Vera", "Leah"], k=count)
    rows = [f"{first},Smith,{number}" for number, first in enumerate(firsts)]
    people = directory_of("\n".join(["First,Last,Ext", *rows, f"Zachary,Smith,{count}"]))
    result = hear(lexicon, people, "Smith")
    assert (numbers(result), len(result.alternatives)) == (list(range(count + 1)), 8)
    assert numbers(hear(lexicon, people, "Zachary Smith")) == [count]
    veras = [number for number, first in enumerate(firsts) if first == "Vera"]
    assert numbers(hear(lexicon, people, "Vera", among=result.choices)) == veras
    assert bytes(people.blob.data).count(b"Smith") == 1


def test_a_directory_is_read_back(staff):
    entries = {one.value: one for one in unpack_list(staff)}
    assert (len(entries), entries["14"].text) == (20, "Gift Shop")
    assert [one.text for one in entries["1"].listing[:4]] == ["Dr.", "Anjali", "Patel", "Oncology"]


def letters(text):
    """The dictionary's "a" is a word."""
    return " ".join("a." if one == "a" else one for one in text.split())


@pytest.mark.parametrize(
    ("said", "choices"),
    [
        *(("s m i t h", [6, 7]), ("h, a., r, r, i, s", [10]), ("h a double r i s", [10])),
        *(("r double e d", [12]), ("r e i d", [13]), ("d as in david a v i s as in sam", [11])),
        *(("delta alpha victor india sierra", [11]), ("d for dinosaur a v i s", [11])),
        *(("capital r o b e r t space s m i t h", [6]), ("j o n e s", [8]), ("d a b i s", [11])),
        *(("h e r n a n d e zed", [9]), ("s a r a h l l o y d hyphen j o n e s", [8])),
    ],
)
def test_spelling_a_person(lexicon, staff, said, choices):
    assert numbers(hear(lexicon, staff, letters(said), spelled=True)) == choices


def test_spelling_an_entry(model, lexicon):
    texts = ["Müller, José", "Gate B12", "Bell", "Belle", "Constantinople International Airport"]
    entries = vocabulary_of_texts(model, texts, spelled=True)
    spellings = ["j o s e m u double l e r", "g a t e b one two", "b e l l", "b e l l e"]
    spellings.append(" ".join(texts[-1].lower()))
    assert [hear(lexicon, entries, letters(one), spelled=True).text for one in spellings] == texts
    assert hear(lexicon, entries, letters("q u i c k"), spelled=True).status == "no-match"
    assert hear(lexicon, entries, "Gate B twelve").text == "Gate B12"
    assert numbers(by_keys(entries, "99")) == []
    assert [one.text for one in by_keys(entries, "2355").choices] == ["Bell", "Belle"]


@pytest.mark.parametrize(
    ("keys", "choices"),
    [
        *(("764", [6, 7]), ("76484", [6, 7]), ("7648476", [6]), ("556", [8]), ("566", [8])),
        *(("4437", []), ("7", []), ("4438", [14]), ("427242", [3, 4, 5, 9])),
    ],
)
def test_dial_by_name(staff, keys, choices):
    result = by_keys(staff, keys)
    assert (numbers(result), result.sure) == (choices, False)


def test_keys_and_speech_narrow_each_other(lexicon, staff):
    assert numbers(hear(lexicon, staff, "Liz", among=by_keys(staff, "764").choices)) == [7]
    reeds = hear(lexicon, staff, "John Reed").choices
    assert numbers(by_keys(staff, "734", Settings(among=reeds))) == [13]
