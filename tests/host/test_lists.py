"""List files as people keep them, and as they get damaged."""

import datetime
import io
import re
import subprocess
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook.blob import Blob
from offhook_tools.audio import read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.player import Player
from offhook_tools.lexicon.lexicon import Lexicon
from offhook_tools.vocabulary import cache, load_vocabulary, vocabulary_of_texts
from offhook_tools.vocabulary.lists import directory, record
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.directory import read_directory
from offhook_tools.vocabulary.lists.packing import pack_list

CLEAN = 'Name,Extension\n"Müller, José",4417\nJon Reed,0123\n'
EXPECTED = [("Müller, José", "4417"), ("Jon Reed", "0123")]
TEXT = "# Staff\nJon Reed | value=1 | weight=2 | alias=Jonny\nRoom 214\nLi | say=/L IY1/\n"


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def lexicon(model):
    return Lexicon(model)


@pytest.fixture(scope="module")
def read(lexicon, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")

    def read(name, content, **columns):
        content = content.encode() if isinstance(content, str) else content
        return read_directory(folder / name, content, lexicon, Columns(**columns))

    return read


def pairs(found):
    return [(entry.text, entry.value) for entry in found.entries]


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.txt", CLEAN),
        ("a.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", CLEAN.replace("\n", "\r").rstrip()),
        ("a.csv", CLEAN.replace("\n", " \n\n,,\n")),
        ("a.csv", CLEAN.replace("\n", ",\n")),
        ("a.csv", CLEAN.replace("ü", "u\u0308").replace(" Reed", "\u00a0Reed")),
        ("a.csv", "Staff, by name\nName:,Head office\n\n" + CLEAN),
        ("a.csv", "sep=;\n NAME ; Ext.\nMüller, José; 4417\nJon Reed; 0123\n"),
        ("a.tsv", "ext\tfull_name\tnotes\n4417\tMüller, José\ta, b; c\n0123\tJon Reed\n"),
        ("a.txt", "Name\tExtension\nMüller, José\t4417\nJon Reed\t0123\n"),
        ("a.csv", CLEAN.replace("Jon", "Name,Extension\nJon")),
        ("a.csv", CLEAN.replace("4417", "4417.0").replace("0123", '="0123"')),
        ("a.csv", CLEAN.replace("4417", '"4,417"').replace("0123", "０１２３")),
        ("a.csv", 'Name,Phone,Extension\n"Müller, José",555,4417\nJon Reed,555,0123\n'),
        ("a.csv", 'Department,Extension\n"Müller, José",4417\nJon Reed,0123\n'),
        ("a.txt", "Müller, José | value=4417\n\n  Jon\tReed|VALUE = 0123 |"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, name, content):
    found = read(name, content)
    assert pairs(found) == EXPECTED
    assert found.entries == read("a.csv", CLEAN).entries


def test_a_workbook_reads_like_its_csv(read):
    rows = [
        ["Staff"],
        [],
        [None, "Name", "Ext"],
        [None, "Müller, José", 4417.0],
        [],
        [None, "Jon Reed", 123],
    ]
    content = workbook({"C6": "0000"}, Notes=[["Ask reception"]], Staff=rows)
    found = read("a.xlsx", content)
    assert found.entries == read("a.csv", CLEAN).entries
    assert found.lines == [4, 6]


@pytest.mark.parametrize("heading", ["Extension", "Phone", "Office Ext."])
def test_an_extension_loses_its_mark(read, heading):
    for typed in ("x4417", "X 4417", "x-4417", "ext. 4417", "Ext:4417", "extension #4417"):
        table = f"Name,{heading}\nAnn,{typed}\n"
        assert pairs(read("a.csv", table, value=heading)) == [("Ann", "4417")]
    assert pairs(read("a.csv", "Name,Value\nAnn,X15\n")) == [("Ann", "X15")]


def with_result(cell, is_calculated):
    """A workbook whose one formula, Ann's extension, is saved as `cell` says."""
    source = zipfile.ZipFile(io.BytesIO(workbook(A=[["Name", "Ext"], ["Ann", "=1+1"]])))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            part = re.sub('<c r="B2".*?</c>', f'<c r="B2" {cell}</c>', source.read(name).decode())
            archive.writestr(name, part.replace('fullCalcOnLoad="1"', "", is_calculated))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "row", "cell"),
    [
        (workbook(A=[["Name", "Ext"], ["Ann", 0], [], ["Bob", "=1+1"]]), 4, "B4"),
        (workbook(A=[["Name"], ["Ann"], ['="Bob"'], ["Tom"]]), 3, "A3"),
        (workbook(A=[["First", "Last"], ['="Bob"', "Smith"]]), 2, "A2"),
        (workbook(A=[["Name", '="Ext"'], ["Ann", 1]]), 1, "B1"),
        (with_result("><f>1+1</f>", is_calculated=True), 2, "B2"),
        (with_result("><f>1+1</f><v>0</v>", is_calculated=False), 2, "B2"),
    ],
    ids=["value", "name", "part of a name", "heading", "no result", "placeholder"],
)
def test_a_formula_with_no_saved_result_is_named(read, content, row, cell):
    with pytest.raises(OffhookError, match=f"a.xlsx:{row}: the formula in {cell} has no saved"):
        read("a.xlsx", content)


def test_saved_results_and_unused_formulas_are_no_fault(read):
    for result, kind in (("2", "n"), ("0", "n"), ("", "str")):
        content = with_result(f't="{kind}"><f>C2</f><v>{result}</v>', is_calculated=True)
        assert pairs(read("a.xlsx", content)) == [("Ann", result)]
    rows = [["=TODAY()"], ["Name", "Ext", "Age"], ["Ann", None, "=1+1"], [None, None, "=1+1"]]
    assert pairs(read("a.xlsx", workbook({"B3": "0000"}, A=rows))) == [("Ann", "")]


def test_one_of_two_likely_sheets_must_be_chosen(read):
    content = workbook(Old=[["Name"], ["Ann"]], New=[["Name"], ["Bob"]])
    with pytest.raises(OffhookError, match="--sheet`: 'Old', 'New'"):
        read("a.xlsx", content)
    assert pairs(read("a.xlsx", content, sheet="new")) == [("Bob", "")]


def test_chosen_columns_are_spoken_and_returned(read):
    table = "Staff list\nVorname;Nachname;Raum;Durchwahl\nJosé;Müller;12;4417\n"
    found = read("a.csv", table, say=["vorname", "NACHNAME"], value="Durchwahl")
    assert pairs(found) == [("José Müller", "4417")]
    assert pairs(read("a.csv", "Phone,1\nSales,2\n", say=["1"], value="2")) == [
        ("Phone", "1"),
        ("Sales", "2"),
    ]
    assert pairs(read("a.csv", CLEAN, say=["1"], value="2")) == EXPECTED


def test_well_known_headings_need_no_options(read, lexicon):
    table = (
        "Last Name,First Name,Nickname,Alias 1,Alias 2,Weight,Pronunciation,Ext\n"
        "Smith,Robert,Bob,Sales;Boss,Chief,2.5,,1\nNguyen,Ann,,,,,Ann Win,2\n"
    )
    first, second = read("a.csv", table).entries
    ways = ("Robert Smith", "Sales", "Boss", "Chief", "Bob Smith")
    assert (first.text, first.value, first.weight) == ("Robert Smith", "1", 2.5)
    assert set(first.forms) == {form for way in ways for form in lexicon.forms(way)}
    assert (second.text, second.forms) == ("Ann Nguyen", lexicon.forms("Ann Win"))


def test_ordinary_names_are_never_taken_for_syntax(read):
    names = [
        "Name",
        "#1 Pizza",
        "# 5",
        "AC/DC",
        "A = B",
        "Smith (3)",
        "Tom: 2",
        "Sales / Ops / Legal",
        '"Bob"',
    ]
    assert pairs(read("a.txt", "\n".join(names))) == [(name, "") for name in names]


def test_an_entry_that_looks_like_a_heading_hides_no_rows_above_it(read):
    assert len(read("a.csv", "Email\nPhone\nFax\n").entries) == 3
    assert len(read("a.csv", "Sales,a\nPhone,b\nFax,c\n", say=["1"]).entries) == 3


def test_an_unknown_surname_is_guessed_reported_and_kept_whole(read, lexicon):
    found = read("a.txt", "Jon Reed\n\nDoctor Zbrowskyj\n")
    assert found.guessed == [(3, "zbrowskyj")]
    for doctor, surname in found.entries[1].forms:
        assert (doctor,) in lexicon.forms("doctor") and len(surname) >= 6


@pytest.mark.parametrize(
    "say",
    [
        "Doctor /Z B R AW1 S K IY0/",
        "/D AA1 K T ER0/ /Z B R AW S K IY0/",
        "D AA1 K T ER0 Z B R AW1 S K IY0",
    ],
)
def test_an_override_replaces_the_guess(read, model, say):
    found = read("a.txt", f"Doctor Zbrowskyj | say={say}")
    (entry,) = found.entries
    assert entry.text == "Doctor Zbrowskyj" and not found.guessed
    assert model.inventory.encode("D AA K T ER0 Z B R AW S K IY0".split()) in map(
        b"".join, entry.forms
    )
    assert len({form[-1] for form in entry.forms}) == 1


def test_last_first_is_heard_in_both_orders(read, lexicon):
    (entry,) = read("a.txt", "Müller, José").entries
    assert set(entry.forms) == {*lexicon.forms("Müller José"), *lexicon.forms("José Müller")}


def test_only_exact_repeats_are_joined(read):
    found = read("a.txt", "Ann|value=1\nAnn|value=2\nAnn|value=1|alias=Bob|weight=3\n")
    assert pairs(found) == [("Ann", "1"), ("Ann", "2")] and found.repeated == [3]
    assert (len(found.entries[0].forms), found.entries[0].weight) == (2, 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Ann\n\n-\n", "a.txt:3: '-' cannot be spoken"),
        ("a.txt", "Ann | alias=?", "a.txt:1: '?' cannot be spoken"),
        ("a.txt", "# none\n", "a.txt: the list has no entries"),
        ("a.txt", "Ann | Sales", "a.txt:1: after | comes"),
        ("a.txt", "Ann | value=1 | value=2", "a.txt:1: an entry has one value"),
        ("a.txt", "Ann | weight=0", "a.txt:1: the weight '0'"),
        ("a.txt", "Ann | weight=nan", "a.txt:1: the weight 'nan'"),
        ("a.txt", "Ann | weight=1,200", "a.txt:1: the weight '1,200'"),
        ("a.txt", "Ann | say=/AE1 Q/", "a.txt:1: 'Q' is not a phoneme"),
        ("a.txt", "Ann | say=AE1 NN", "a.txt:1: 'NN' is not a phoneme"),
        ("a.txt", "Ann | say=/AE1 N", "between two slashes"),
        ("a.txt", "Ann\n" + "é" * 128, "a.txt:2: 'ééé"),
        ("a.txt", "Ann" + "|alias=Bob" * 21, "20 aliases"),
        ("a.txt", "Ann\nBob\x1b[0m", "a.txt:2: the character '\\x1b'"),
        ("a.txt", "Ann\nMüller".encode("cp1252"), "a.txt:2: not UTF-8"),
        ("a.txt", "Ann".encode("utf-16"), "a.txt:1: not UTF-8"),
        ("a.txt", "#JSGF V1.0;\n", "--grammar"),
        ("a.txt", "Ann\t4417\nBob\t4418\n", "with --say"),
        ("a.txt", "Ann,4417\nBob,4418\n", "with --say"),
        ("a.txt", "\n" * (record.MOST_LINES + 1), "1,048,576 lines"),
        ("a.csv", "Name,Ext\nSmith, John,1\n", "a.csv:2: more cells than the header"),
        ("a.csv", 'Name,Ext\nAnn,1\n"Bob,2\nCy,3\n', "a.csv:3: a quotation mark"),
        ("a.csv", "Name,Ext\n,1\n", "a.csv:2: there is nothing to say"),
        ("a.csv", "Name,Ext\nAnn,#N/A\n", "a.csv:2: #N/A"),
        ("a.csv", "Name,Phone\nAnn,4.42E+11\n", "a.csv:2: 4.42E+11 cannot be dialled"),
        ("a.csv", "Name,Weight\nAnn,1\nTotal,1\n", "a.csv:3: this looks like a row of totals"),
        ("a.csv", "Name,Ext 1,Ext 2\nAnn,1,2\n", "choose 'Ext 1' or 'Ext 2' with --value"),
        ("a.csv", "City,State,Ext\nReno,NV,1\n", "the columns are 'City', 'State', 'Ext'"),
        ("a.csv", "Call\nName\nStop\n", "a.csv:2: give --say 'Name' if this is the header"),
        ("a.xls", "anything", ".xls files are not read: a list is"),
        ("a.xlsx", CLEAN, "not an xlsx workbook"),
        (
            "a.xlsx",
            workbook(A=[["Name", "Ext"], ["Ann", datetime.date(2020, 3, 14)]]),
            ":2: the spreadsheet has made a date",
        ),
    ],
    ids=lambda given: repr(given)[:24] if isinstance(given, str) else "bytes",
)
def test_a_fault_is_named_with_its_line(read, name, content, message):
    with pytest.raises(OffhookError) as raised:
        read(name, content)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (record, "MOST_ENTRIES", ":3: the limit is 2 entries"),
        (directory, "MOST_LIST_FORMS", ":3: the limit is 2 spoken"),
    ],
)
def test_a_list_past_a_limit_is_refused_at_that_line(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(OffhookError, match=message):
        read("a.txt", "Ann\nBob\nTom\n-\n")


@st.composite
def damaged(draw, content):
    content = bytearray(content)
    pieces = st.binary(max_size=3) | st.sampled_from([bytes([one]) for one in b'"|,;=/\n\t#9<>'])
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(content)))
        content[at : at + draw(st.sampled_from([0, 1, 5, len(content)]))] = draw(pieces)
    return bytes(content)


def assert_packs_or_is_refused(read, model, name, content):
    try:
        entries = read(name, content).entries
    except OffhookError as error:
        assert name in str(error) and len(str(error).splitlines()) == 1
    else:
        assert Blob(pack_list(entries, model.inventory)).integers("layout")[1] == len(entries)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(["a.txt", "a.csv"]), damaged(TEXT.encode()) | damaged(CLEAN.encode()))
def test_damaged_text_packs_or_is_refused(read, model, name, content):
    assert_packs_or_is_refused(read, model, name, content)


BOOK = zipfile.ZipFile(io.BytesIO(workbook(A=[["Name", "Ext"], ["Ann", 1], ["Bob", 2.5]])))
PARTS = {name: BOOK.read(name) for name in BOOK.namelist() if "docProps" not in name}


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.data(), st.sampled_from(["", "xl/workbook.xml", "xl/worksheets/sheet1.xml"]))
def test_a_damaged_workbook_packs_or_is_refused(read, model, data, spoilt):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, part in PARTS.items():
            archive.writestr(name, data.draw(damaged(part)) if name == spoilt else part)
    content = file.getvalue() if spoilt else data.draw(damaged(file.getvalue()))
    assert_packs_or_is_refused(read, model, "a.xlsx", content)


def test_sound_alikes_are_all_returned(model, tmp_path):
    source = tmp_path / "names.csv"
    source.write_text("Name,Ext\nJon Reed,1\nMary Walker,2\nJohn Reid,3\nJon Reed,4\n")
    subprocess.run(
        ["flite", "-voice", "slt", "-t", "John Reed", "-o", tmp_path / "a.wav"], check=True
    )
    listener = Player(model, load_vocabulary(model, source), n_best=1)
    heard = listener.hear(read_audio(tmp_path / "a.wav")).sound_alikes()
    assert {(one.text, one.value) for one in heard} == {
        ("Jon Reed", "1"),
        ("John Reid", "3"),
        ("Jon Reed", "4"),
    }


def test_a_compiled_file_is_known_by_its_content(model, tmp_path):
    packed = bytes(vocabulary_of_texts(model, ["Ann", "# Bob | 2"]).blob.data)
    (path := tmp_path / "names.csv").write_bytes(packed)
    assert bytes(load_vocabulary(model, path).blob.data) == packed
    assert load_vocabulary(model, grammar=str(path)).layout[1] == 2
    with pytest.raises(OffhookError, match="names.csv: already compiled"):
        load_vocabulary(model, path, value="Ext")
    for content, cause in ((packed[:-1], "damaged"), (model.board_file, "a model, not")):
        path.write_bytes(content)
        with pytest.raises(OffhookError, match=f"names.csv: {cause}"):
            load_vocabulary(model, path)


def test_exactly_one_source_is_needed_and_must_exist(model, tmp_path):
    for given_sources in ((None, None), (tmp_path / "a.txt", "yesno")):
        with pytest.raises(OffhookError, match="either a list"):
            load_vocabulary(model, *given_sources)
    with pytest.raises(OffhookError, match="a.txt: No such file"):
        load_vocabulary(model, tmp_path / "a.txt")


def test_the_cache_follows_content_and_options_and_survives_damage(model, tmp_path, cache_folder):
    def load(**options):
        return bytes(load_vocabulary(model, source, **options).blob.data)

    (source := tmp_path / "a.csv").write_text("Name,Room,Ext\nAnn,7777,1111\n")
    first = load()
    (saved,) = cache_folder.iterdir()
    assert cache_folder.stat().st_mode & 0o777 == 0o700
    inode = saved.stat().st_ino
    assert load() == first and saved.stat().st_ino == inode
    saved.write_bytes(first[:100])
    assert load() == first == saved.read_bytes()
    assert b"Ann7777" in load(value="Room")
    source.write_text("Name,Room,Ext\nAnn,7777,2222\n")
    assert b"Ann2222" in load()


def test_the_cache_is_bounded_and_optional(model, cache_folder, monkeypatch):
    packed = bytes(vocabulary_of_texts(model, ["Ann"]).blob.data)
    monkeypatch.setattr(cache, "MOST_FILES", 2)
    for source in (b"a", b"b", b"c"):
        cache.cached(model, source, None, lambda: packed)
    assert len(files := list(cache_folder.iterdir())) == 2
    monkeypatch.setattr(cache, "FOLDER", files[0] / "inside a file")
    assert bytes(cache.cached(model, b"d", None, lambda: packed).data) == packed
