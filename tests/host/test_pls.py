"""Pronunciation lexicons in PLS."""

import pytest

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.pls import is_pls, read_pls

HEAD = '<lexicon xmlns="http://www.w3.org/2005/01/pronunciation-lexicon" alphabet="ipa">\n'


@pytest.fixture
def read(model, tmp_path):
    def read(lexeme, head=HEAD, encoding="utf-8"):
        path = tmp_path / "a.pls"
        path.write_text(f"{head}<lexeme>{lexeme}</lexeme></lexicon>", encoding)
        assert is_pls(path.read_bytes())
        return read_pls(path, model.folder)

    return read


@pytest.mark.parametrize(
    ("ipa", "symbols"),
    [
        ("wɪn", "W IH1 N"),
        ("/təˈmeɪ.toʊ/", "T AH0 M EY1 T OW0"),
        ("ˈt͡ʃɜːrtʃɪl", "CH ER1 CH IH0 L"),
        ("ˌʃəˈvɔːn", "SH AH0 V AO1 N"),
        ("ˈbʌʔn̩", "B AH1 AH0 N"),
        ("ˈsʌni", "S AH1 N IY0"),
        ("ɪç", "IH1 HH"),
    ],
)
def test_ipa_becomes_the_dictionary_s_phonemes(model, read, ipa, symbols):
    (found,) = read(f"<grapheme>A</grapheme><phoneme>{ipa}</phoneme>").pronunciations["a"]
    assert " ".join(found) == symbols
    assert model.inventory.encode(found)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_graphemes_share_their_ways_and_the_preferred_is_first(read, encoding):
    lexicon = read(
        "<grapheme>Lead</grapheme><grapheme> Led\n Zep </grapheme><alias>metal</alias>"
        '<phoneme>liːd</phoneme><phoneme prefer="true">lɛd</phoneme>',
        encoding=encoding,
    )
    ways = [("L", "EH1", "D"), ("L", "IY1", "D")]
    assert lexicon == ({"lead": ways, "led zep": ways}, {"lead": ["metal"], "led zep": ["metal"]})


@pytest.mark.parametrize(
    ("lexeme", "message"),
    [
        ("<grapheme>a</grapheme>", ":2: a lexeme needs"),
        ("<grapheme>a</grapheme>\n<phoneme>ǃa</phoneme>", ":3: 'a': .* no sound for 'ǃ'"),
        ('<grapheme>a</grapheme><phoneme alphabet="x-sampa">a</phoneme>', "write it in IPA"),
        ("<grapheme>a</phoneme>", ":2: bad XML: mismatched tag"),
    ],
)
def test_what_is_refused_is_named(read, lexeme, message):
    with pytest.raises(OffhookError, match=message):
        read(lexeme)


def test_an_entity_reads_no_other_file(read):
    with pytest.raises(OffhookError, match="write out the entity &a;"):
        read("&a;", '<!DOCTYPE lexicon [<!ENTITY a SYSTEM "b.txt">]>' + HEAD)
