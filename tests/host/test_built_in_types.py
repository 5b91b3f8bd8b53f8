"""The built-in types, from a perfect speaker's frames and from keys."""

import datetime
import shutil
from functools import cache, partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import answers
from offhook.checks import is_date, is_luhn
from offhook.keyed import read_keys, takes_keys
from offhook.result import Settings
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.model import ModelFolder
from tests.support.spoken_rows import answer, frame, rows_of, search, vocabulary_of


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def grammar(lexicon):
    return cache(partial(vocabulary_of, lexicon))


def cases(table):
    rows = [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]
    return [pytest.param(*row, id=" ".join(row[:2])) for row in rows]


@pytest.mark.parametrize(
    ("name", "said", "value"),
    cases("""
        digits | fifty one fifteen | 5115
        digits | four one sixty | 4160
        digits | sixty, one | 601
        digits | four hundred six | 406
        digits | four hundred and twelve | 412
        digits | one eight hundred five five five one two one two | 18005551212
        digits | twenty five hundred | 2500
        digits | two thousand and five | 2005
        digits | three thousand two hundred forty | 3240
        digits | um it's area code four one two dash five uh five | 41255
        digits:3 | twenty one | 201
        digits:4 | my pin is nineteen eighty four thanks | 1984
        digits:4 | one two three forty five |
        digits:4 | one twenty |
        digits:4:luhn | one two three oh | 1230
        digits:4:luhn | one two three seven |
        builtin:grammar/digits?minlength=2;maxlength=3 | six ten | 610
        yesno | sure | yes
        yesno | okay | yes
        yesno | yes it is | yes
        yesno | no the other one | no
        yesno | of course not | no
        yesno | yeah no | no
        yesno | i don't know |
        yesno | i'm not sure |
        boolean | that's right | true
        boolean | um no thanks | false
        number | minus twelve point five | -12.5
        number | point oh five | 0.05
        number | a million and one | 1000001
        number | two billion thirty thousand four hundred | 2000030400
        number | twelve hundred fifty | 1250
        currency | twelve dollars and fifty cents | USD12.50
        currency | twelve fifty | 12.50
        currency | a dollar five | USD1.05
        currency | five cents | USD0.05
        currency | three point five euros | EUR3.50
        date | july first nineteen sixty nine | 19690701
        date | the twenty eighth of the fifth sixty five | ??650528
        date | twenty two oh nine nineteen twenty eight | 19280922
        date | march twenty twenty one | 202103??
        date | february twenty ninth | ????0229
        date | february twenty ninth two thousand | 20000229
        date | february twenty ninth nineteen ninety nine |
        date | february thirtieth |
        date | april thirty first |
        date | may thirty second |
        time | nine thirty a. m. | 0930a
        time | half past nine at night | 0930p
        time | twelve thirty at night | 1230a
        time | twenty one thirty | 2130h
        time | oh nine hundred hours | 0900h
        time | quarter to one | 1245?
        time | ten to midnight | 1150p
        time | twenty five thirty |
        time | nine seventy |
        time | thirteen fifteen a. m. |
        phone | four one two five five five oh one hundred | 4125550100
        phone | five five five oh one double oh extension twenty three | 5550100x23
        phone | four one two five five five oh one |
        code:AA999 | a. b. one two three | AB123
        code:AA999 | double l. four twenty | LL420
        code:AA999 | s. as in sam zulu oh oh eight | SZ008
        code:XXX | oscar zero k. | O0K
        code:AA9 | b. c. one two |
    """),
)
def test_what_is_said(lexicon, grammar, name, said, value):
    found = answer(lexicon, grammar(name), said)
    assert (found.value if found else "") == value


@pytest.mark.parametrize("name", answers.KINDS)
def test_made_up_answers(lexicon, grammar, name):
    for said, value in answers.answers(name, 40, seed=1):
        assert (said, answer(lexicon, grammar(name), said).value) == (said, value)


@pytest.mark.parametrize(
    ("name", "keys", "value"),
    cases("""
        boolean | 1 | true
        boolean | 2 | false
        boolean | 3 |
        builtin:dtmf/boolean?y=7;n=9 | 9 | false
        digits | 007 | 007
        digits:3-4 | 12 |
        digits:3-4 | 12345 |
        digits:16:luhn | 4111111111111111 | 4111111111111111
        digits:16:luhn | 4111111111111112 |
        number | 012*50 | 12.50
        number | *5 | 0.5
        currency | 12*5 | 12.50
        currency | 12 | 12.00
        currency | 1*234 |
        currency | * |
        date | 19690701 | 19690701
        date | 20230230 |
        date | 20231301 |
        time | 0930 | 0930?
        time | 930 | 0930?
        time | 2130 | 2130h
        time | 0960 |
        time | 2500 |
        phone | 4125550100*23 | 4125550100x23
        phone | 41255 |
        phone | 14125550100 | 14125550100
        phone | 24125550100 |
        code:X99 | 123 | 123
        code:A99 | 123 |
        code:A99 | # |
    """),
)
def test_what_is_keyed(grammar, name, keys, value):
    result = read_keys(grammar(name), keys, Settings())
    assert (result.value, result.sure) == (value, bool(value))


def test_a_grammar_takes_keys_where_they_alone_make_a_sentence(grammar, tmp_path):
    (tmp_path / "a.jsgf").write_text("public <s> = [on] <date> {when};")
    (tmp_path / "b.jsgf").write_text("public <s> = on <date>;")
    assert read_keys(grammar(tmp_path / "a.jsgf"), "20240229", Settings()).slots == {
        "when": "20240229"
    }
    assert not takes_keys(grammar(tmp_path / "b.jsgf"))
    assert not takes_keys(grammar("yesno"))


def test_types_inside_a_grammar(lexicon, grammar, tmp_path):
    (tmp_path / "a.jsgf").write_text("public <s> = pay <currency> {sum} on <date> {day} [please];")
    found = answer(lexicon, grammar(tmp_path / "a.jsgf"), "pay ten dollars on may fifth please")
    assert found.slots == {"sum": "USD10.00", "day": "????0505"}
    assert found.value == "USD10.00 ????0505"
    assert not answer(lexicon, grammar(tmp_path / "a.jsgf"), "pay ten dollars on june thirty first")


@pytest.mark.parametrize(
    ("name", "check", "value"),
    [("digits:3", None, "119"), ("digits:3:luhn", None, "117"), ("digits:3", "117".__eq__, "117")],
)
def test_a_check_digit_picks_among_the_n_best(model, lexicon, grammar, name, check, value):
    firmware = model.firmware
    nine, seven = (b"".join(lexicon.forms(word)[0]) for word in ("nine", "seven"))
    rows = rows_of(lexicon, "one one")
    for likely, close in zip([*nine, firmware.blank, firmware.blank], seven, strict=True):
        rows += [frame(firmware, {close: 16, likely: 0}), frame(firmware, {firmware.blank: 0})]
    heard = search(firmware, grammar(name), rows, check=check)
    assert heard.hypotheses()[0].value == value


@settings(max_examples=300, derandomize=True)
@given(st.sampled_from([1900, 2000, 2023, 2024]), st.integers(0, 13), st.integers(0, 32))
def test_the_dates_are_the_calendar_s(year, month, day):
    try:
        exists = bool(datetime.date(year, month, day))
    except ValueError:
        exists = False
    assert is_date(f"{year}{month:02}{day:02}") == exists


@given(st.integers(0, 10), st.integers(1, 9))
def test_luhn_s_digit_finds_any_one_error(place, change):
    digits = "79927398713"
    assert is_luhn(digits)
    assert not is_luhn(f"{digits[:place]}{(int(digits[place]) + change) % 10}{digits[place + 1 :]}")


@pytest.mark.parametrize(
    "name", ["code", "code:A1", "date:us", "digits:4:crc", "builtin:colour", "builtin:date?a=1"]
)
def test_an_unknown_name_is_refused(grammar, name):
    with pytest.raises(OffhookError, match="built-in grammars are|digits takes"):
        grammar(name)


def test_a_folder_with_few_words_and_no_grammars_has_digits_and_yesno(model, tmp_path):
    shutil.copy(model.folder / "model.bin", tmp_path)
    (tmp_path / "dictionary.txt").write_text("one W AH1 N\ntwo T UW1\nyes Y EH1 S\nno N OW1\n")
    lexicon = Lexicon(ModelFolder(tmp_path))
    assert answer(lexicon, vocabulary_of(lexicon, "digits:2"), "two one").value == "21"
    assert answer(lexicon, vocabulary_of(lexicon, "yesno"), "no").value == "no"
    (tmp_path / "grammars").mkdir()
    (tmp_path / "grammars/yesno.abnf").write_text(
        "#ABNF 1.0;\ntag-format <offhook/joined>; root $a; $a = one {yes} | two {no};"
    )
    assert answer(lexicon, vocabulary_of(lexicon, "yesno"), "one").value == "yes"
