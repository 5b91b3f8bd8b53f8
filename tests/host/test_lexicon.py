"""Spoken forms: what typed text is heard as."""

import shutil
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.tree import MOST_PHONEMES
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import DictionaryIndex, read_dictionary
from offhook_tools.lexicon.lexicon import MOST_FORMS, Lexicon
from offhook_tools.model import BOARD_FILE, DICTIONARY_FILE, ModelFolder
from offhook_tools.vocabulary.lists.names import arrangements


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def dictionary(model):
    return read_dictionary(model.folder / DICTIONARY_FILE)


@pytest.fixture
def other_language(model, tmp_path):
    shutil.copy(model.folder / BOARD_FILE, tmp_path)
    words = (
        "SEÑOR\tS EH0 N Y AO1 R\nsenor S EH1 N ER0\nst EH1 S T\ndos D OW1 S\ncatorce K AA1 S EH0\n"
    )
    (tmp_path / DICTIONARY_FILE).write_text(words, "utf-8")
    return tmp_path


def sounds(lexicon, text):
    return {b"".join(form) for form in lexicon.forms(text)}


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("Smith - Sales", "smith sales"),
        ("front_desk", "front desk"),
        ("O'Neil", "o'neil"),
        ("O’Neil", "o'neil"),
        ("Room 214", "room two fourteen|room two one four|room two hundred and fourteen"),
        ("Room 105", "room one oh five|room one zero five|room a hundred and five"),
        ("1200", "twelve hundred|one thousand two hundred|one two oh oh"),
        ("007", "oh oh seven|zero zero seven"),
        ("12,000", "twelve thousand"),
        ("Gate B12", "gate b. twelve|gate b. one two"),
        ("2.5", "two point five"),
        ("W. 42nd St", "west forty second street"),
        ("$5 Store", "five dollar store"),
        ("#1 Pizza", "number one pizza"),
        ("AT&T", "a. t. and t."),
        ("at&t", "a. t. and t."),
        ("<b>AT&amp;T</b>", "a. t. and t."),
        ("St. John St.", "saint john street"),
        ("Dr Smith", "doctor smith"),
        ("Sgt. Smith III", "sergeant smith the third"),
        ("IBM", "i. b. m."),
        ("ADA Office", "a. d. a. office|ada office"),
        ("IT SUPPORT", "i. t. support"),
        ("hvac", "h. v. a. c."),
        ("J.R.R. Tolkien", "j. r. r. tolkien"),
        ("N Main St", "north main street|n. main street"),
        ("5 Av/53 St", "fifth avenue fifty third street|fifth avenue and fifty third street"),
        ("125 St", "one hundred twenty fifth street|one twenty fifth street"),
        ("174-175 Sts", "one hundred seventy fourth one hundred seventy fifth streets"),
        ("Oak Ave SW", "oak avenue southwest"),
        ("Avenue N", "avenue n."),
        ("Union Tpke Stn", "union turnpike station"),
        ("Aspirin 500mg", "aspirin five hundred milligrams|aspirin five hundred"),
        ("0.5 µg/mL", "point five micrograms per milliliter"),
        ("1½ lb", "one and a half pounds"),
        ("3/4 in", "three quarters inch"),
        ("2x4", "two by four"),
        ("Gate 5G", "gate five g."),
        ("−5 °C", "minus five degrees celsius"),
        ("9:05 a.m.", "nine oh five a. m.|nine oh five"),
        ("14:30", "fourteen thirty|two thirty|half past two"),
        ("9am–5pm", "nine a. m. to five p. m."),
        ("7:00", "seven o'clock"),
        ("Mar 14", "march fourteenth|the fourteenth of march"),
        ("2024-03-14", "march fourteenth twenty twenty four"),
        ("14/3/1999", "the fourteenth of march nineteen ninety nine"),
        ("Mon-Fri", "monday to friday"),
        ("$4.99", "four ninety nine|four dollars and ninety nine cents"),
        ("£0.50", "fifty pence"),
        ("$2M", "two million dollars"),
        ("Tea w/ milk", "tea with milk"),
        ("Müller", "muller|mueller"),
        ("Mu\u0308ller", "muller|mueller"),
        ("Ｊｏｓé™\u00a0Smith–Jones", "jose smith jones"),
    ],
)
def test_text_is_spoken_as_people_say_it(lexicon, dictionary, model, typed, spoken):
    for way in spoken.split("|"):
        phonemes = model.inventory.encode(one for w in way.split() for one in dictionary[w][0])
        assert phonemes in sounds(lexicon, typed), way


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("W 42 St", "west forty second street"),
        ("St George", "saint george"),
        ("Dr. Smith Jr.", "doctor smith junior"),
        ("Elm Dr", "elm drive"),
        ("Ward A", "ward a."),
        ("IT Desk", "i. t. desk"),
        ("ENT", "e. n. t."),
        ("Room 14", "room fourteen"),
        ("250 ml", "two hundred fifty milliliters"),
    ],
)
def test_the_likeliest_reading_comes_first_and_none_is_a_guess(lexicon, typed, spoken):
    assert lexicon.forms(typed)[0] == lexicon.forms(spoken)[0]
    assert not lexicon.unknown_words(typed.replace("ENT", "E.N.T."))


def test_customs_without_notations_still_read_numbers_and_prices(model, tmp_path, lexicon):
    for name in (BOARD_FILE, DICTIONARY_FILE):
        (tmp_path / name).symlink_to(model.folder / name)
    (tmp_path / "spoken.toml").write_text('language = "en"\n[readings]\n"$" = ["dollars"]')
    assert Lexicon(ModelFolder(tmp_path)).forms("$5") == lexicon.forms("five dollars")


def test_a_word_has_each_of_its_dictionary_pronunciations_and_no_other(lexicon, dictionary, model):
    for word in ("hundred", "either", "tomato", "read", "a", "x-ray"):
        expected = dict.fromkeys((model.inventory.encode(way),) for way in dictionary[word])
        assert lexicon.forms(word) == tuple(expected)


def test_the_index_finds_what_reading_the_whole_dictionary_does(dictionary, model):
    index = DictionaryIndex(model.folder / DICTIONARY_FILE)
    for word in [*list(dictionary)[::97], "a", "a.", "o'", "zzzzz", ""]:
        assert index.look_up(word) == dictionary.get(word, [])


def test_case_does_not_change_a_name(lexicon):
    for name in ("Ann Lee", "Doctor Zbrowskyj", "José O'Neil, Jr."):
        assert lexicon.forms(name) == lexicon.forms(name.upper()) == lexicon.forms(name.lower())


def test_another_script_is_only_ever_a_guess(lexicon):
    assert lexicon.forms("Иван") and lexicon.unknown_words("Иван") == ["иван"]


def test_an_ending_is_added_to_a_known_word(lexicon, dictionary, model):
    assert "colonels's" not in dictionary
    stem = model.inventory.encode(dictionary["colonels"][0])
    assert all(form.startswith(stem) for form in sounds(lexicon, "Colonels's"))


@pytest.mark.parametrize("text", ["-", "", "...", "😀", "\u0301"])
def test_what_has_no_sound_is_refused(lexicon, text):
    with pytest.raises(OffhookError, match="cannot be spoken"):
        lexicon.forms(text)


def test_forms_stay_bounded_and_each_word_keeps_its_variants(lexicon):
    forms = lexicon.forms("either " * 20)
    assert len(forms) == MOST_FORMS
    assert all(len({form[at] for form in forms}) == 2 for at in range(20))


def test_too_many_phonemes_are_refused_not_cut(lexicon):
    with pytest.raises(OffhookError, match="120 phonemes"):
        lexicon.forms("smith " * 31)


@pytest.mark.parametrize(
    ("typed", "others"),
    [
        ("Müller, José", ["José Müller"]),
        ("SMITH,JOHN", ["JOHN SMITH"]),
        ("Smith, John, Jr.", ["John Smith Jr.", "Smith, John,", "John Smith"]),
        ("Smith, John - Sales", ["John Smith - Sales"]),
        ("Dr. Jane Q. Smith", ["Jane Smith"]),
        *(
            (f"Robert {opening}Bob{closing} Smith", ["Robert Smith", "Bob Smith"])
            for opening, closing in ("()", '""', "“”", "''", "‘’", "„“", "«»")
        ),
        ('Smith, Robert "Bob"', ['Robert "Bob" Smith', "Robert Smith", "Bob Smith"]),
        ("Mary Ann 'Molly' O'Neil", ["Mary Ann O'Neil", "Molly O'Neil"]),
        (
            "Dr. Robert (Bob) Smith",
            ["Dr. Robert Smith", "Dr. Bob Smith", "Robert Smith", "Bob Smith"],
        ),
        ("Jane Smith (Sales) London", ["Jane Smith London"]),
        ("Rock 'n' Roll", []),
        ('Building "A" Lobby', []),
        ("Doctor Zbrowskyj", []),
        ("Dr. J. Smith", []),
        ("Acme, Inc.", []),
        ("Dewey, Cheatham, Howe", []),
        ("1,000 Oaks", []),
    ],
)
def test_names_are_also_asked_for_in_other_ways(lexicon, typed, others):
    assert arrangements(typed, lexicon.customs) == [typed, *others]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text(max_size=12) | st.text("aZ1 0.,'&$(-)ßİ٣²ǅstnd<;/:mg½", max_size=16))
def test_any_text_has_forms_or_a_clear_refusal(lexicon, text):
    with suppress(OffhookError):
        for way in arrangements(text, lexicon.customs):
            forms = lexicon.forms(way)
            assert 0 < len(forms) == len(set(forms)) <= MOST_FORMS
            assert all(all(form) and 0 < len(b"".join(form)) <= MOST_PHONEMES for form in forms)


def test_no_english_is_forced_on_another_language(other_language, model):
    lexicon = Lexicon(ModelFolder(other_language))
    assert sounds(lexicon, "St.") == {model.inventory.encode(["EH", "S", "T"])}
    assert sounds(lexicon, "Señor") == {model.inventory.encode("S EH N Y AO R".split())}
    with pytest.raises(OffhookError, match="write 14 in words"):
        lexicon.forms("14")
    with pytest.raises(OffhookError, match="'tres' is not in the dictionary.*no pronouncer"):
        lexicon.forms("tres")


def test_another_language_reads_numbers_by_its_own_rules(other_language):
    (other_language / "spoken.toml").write_text('language = "es"')
    lexicon = Lexicon(ModelFolder(other_language))
    assert lexicon.forms("2") == lexicon.forms("dos")


@pytest.mark.parametrize(
    "customs",
    [
        "language =",
        "colour = 1",
        "zeros = 'oh'",
        "readings = {st = 'x'}",
        "language='zz'",
        "tables = {unit = 1}",
        "notations = [{typed = 'a'}]",
        "language='es'\nnotations = [{typed = '(', said = []}]",
        "language='es'\nnotations = [{typed = '<unit>', said = []}]",
    ],
)
def test_faulty_customs_are_named(other_language, customs):
    (other_language / "spoken.toml").write_text(customs)
    with pytest.raises(OffhookError, match="spoken.toml"):
        Lexicon(ModelFolder(other_language)).forms("2")
