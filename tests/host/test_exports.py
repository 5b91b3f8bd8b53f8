"""Directories as other programs export them, and files that are not lists at all."""

import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offhook_tools.errors import OffhookError
from offhook_tools.vocabulary.lists import workbook as workbooks
from offhook_tools.vocabulary.lists.columns import Columns
from offhook_tools.vocabulary.lists.readers import read_records
from offhook_tools.vocabulary.lists.record import Person, naming_lines
from tests.host.test_lists import damaged, workbook

STAFF = [("Ana Ruiz", "4101"), ("Zoë Kühn", "4102")]
GOOGLE = (
    "First Name,Middle Name,Last Name,Name Prefix,Nickname,File As,Organization Name,"
    "Organization Department,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value,Phone 2 - Label,"
    "Phone 2 - Value\n"
    "Ana,,Ruiz,Dr.,Annie,,Clinic,Billing,,Home,555-0100,Work,4101 ::: 4109\n"
    "Zoë,,Kühn,,,,,,,Work Fax,4999,Mobile,\u202a4102\u202c\n"
)
OLD_GOOGLE = (
    "Name,Given Name,Family Name,Short Name,Group Membership,Phone 1 - Type,Phone 1 - Value\n"
    "Ana Ruiz,Ana,Ruiz,,* myContacts,Work,4101\n,Zoë,Kühn,,* myContacts,,4102\n"
)
OUTLOOK = (
    '"Title","First Name","Last Name","Company","Assistant\'s Phone","Business Fax",'
    '"Business Phone","Business Phone 2","Home Phone","Mobile Phone","Birthday","Notes"\n'
    '"","Ana","Ruiz","","4000","4999","4101","4109","","555-0100","0/0/00","one\ntwo"\n'
    '"","Zoë","Kühn","","","4999","","","555-0101","4102","0/0/00",""\n'
)
FREEPBX = (
    "extension,password,name,voicemail,ringtimer,id,tech,dial,description,secret,voicemail_vmpwd\n"
    "4101,,Ana Ruiz,default,0,4101,pjsip,PJSIP/4101,Ana,9731,9731\n"
    "4102,,Zoë Kühn,novm,0,4102,pjsip,PJSIP/4102,Zoë,9731,\n"
)
FREEPBX_CONTACTS = (
    "groupname,displayname,fname,lname,title,company,phone_1_number,phone_1_type\n"
    "Staff,Ana Ruiz,Ana,Ruiz,,,4101,work\nStaff,,Zoë,Kühn,,,4102,internal\n"
)
VOICEMAIL = """; 4100 => 9731,Left Lastyear
[general]
#include vm_general.inc
format = wav49,gsm
[zonemessages]
eastern=America/New_York|'vm-received' Q 'digits/at' IMp
[default]
4101 => 9731,Ana Ruiz,ana@example.com,,attach=yes ; the front desk
;--
4103 => 9731,Also Gone
--;
4104 => 9731,Kept Private,,,tz=eastern|hidefromdir=yes
4105 => 9731,,spare@example.com
[other]
4102=-9731,Zoë Kühn
"""
VCARDS = """BEGIN:VCARD
VERSION:3.0
N:Ruiz;Ana;;Dr.;
FN:Ana
  Ruiz
NICKNAME:Annie
ORG:Clinic;Billing
TEL;TYPE=WORK,FAX:4999
TEL;TYPE=HOME,pref:555-0100
item1.TEL:4101
item1.X-ABLabel:Office
END:VCARD

BEGIN:VCARD
VERSION:2.1
N;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:K=C3=BC=
hn;Zo=C3=AB;;;
TEL;CELL:4102
PHOTO;ENCODING=BASE64;JPEG:AAAA
 AAAA

END:VCARD
"""
EXPORTS = {
    "google.csv": GOOGLE,
    "old.csv": OLD_GOOGLE,
    "outlook.CSV": OUTLOOK,
    "extensions.csv": FREEPBX,
    "contacts.csv": FREEPBX_CONTACTS,
    "voicemail.conf": VOICEMAIL,
    "people.vcf": VCARDS,
}


def read(name, content, remarks=None, **columns):
    content = content.encode() if isinstance(content, str) else content
    with naming_lines(name):
        return read_records(
            Path(name), content, Columns(**columns), [] if remarks is None else remarks
        )


def pairs(*arguments, **columns):
    return [(record.text, record.value) for record in read(*arguments, **columns)]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_names_with_their_numbers_however_it_is_saved(name):
    content = EXPORTS[name]
    assert pairs(name, content) == pairs("renamed.txt", content) == STAFF
    assert pairs(name, "\ufeff" + content.replace("\n", "\r\n")) == STAFF
    assert pairs(name, content.replace("4102\n", "4102 \n  \n").replace("D\n", "D \n")) == STAFF
    assert pairs(name, content.encode("utf-16"), encoding="utf-16") == STAFF
    assert "9731" not in repr(read(name, content, remarks := [])) + repr(remarks)


def test_another_encoding_is_named_not_guessed():
    content = OUTLOOK.encode("cp1252")
    with pytest.raises(OffhookError, match="a.csv:4: not UTF-8.*--encoding cp1252"):
        read("a.csv", content)
    assert pairs("a.csv", content, encoding="cp1252") == STAFF
    for name in ("klingon", "hex", "a\0"):
        with pytest.raises(OffhookError, match="is not an encoding"):
            read("a.csv", content, encoding=name)


@pytest.mark.parametrize("name", ["google.csv", "people.vcf"])
def test_a_person_comes_with_the_parts_of_their_name(name):
    ana = read(name, EXPORTS[name])[0]
    assert ana.person == Person("Ana", "Ruiz", "", "Dr.", "", "Billing", ("Annie",))
    assert ana.aliases == ("Annie Ruiz",)


def test_what_is_said_instead_of_a_name_is_no_person():
    table = "First,Last,Department,Ext\nAna,Ruiz,Billing,1\n"
    assert read("a.csv", table, say=["Department"])[0].person is None
    assert read("a.csv", table, say=["Last", "First"])[0].person[:2] == ("Ana", "Ruiz")
    assert read("a.txt", "Ana Ruiz | department=Billing")[0].person.department == "Billing"


def test_a_company_is_an_entry_and_a_nameless_contact_is_reported():
    content = GOOGLE + ",,,,,,Acme Plumbing,,,,4200,,\n,,,,,,,,a@example.com,,,,\n"
    *_, acme = read("a.csv", content, remarks := [])
    assert (acme.text, acme.value, acme.person) == ("Acme Plumbing", "4200", None)
    assert "Left out, having no name: line 5." in remarks
    card = "BEGIN:VCARD\nVERSION:4.0\nFN:\nORG:Acme\nTEL;VALUE=uri:tel:+1-555-0100;ext=2\nEND:VCARD"
    assert pairs("a.vcf", card) == [("Acme", "+1-555-0100x2")]


def test_other_columns_neither_refuse_a_file_nor_replace_its_numbers():
    table = (
        f"Number,Name,Mobile,Title,Dept\n4101,Ana Ruiz,555-0100,{'x' * 300},#N/A\n4102,Zoë Kühn,,,"
    )
    assert pairs("a.csv", table) == STAFF
    assert len(read("a.csv", "Id,Name\n" + "".join(f"{at},Ana\n" for at in range(1, 40)))) == 39


def test_gtfs_gives_each_station_once_with_its_id():
    stops = (
        "stop_id,stop_code,stop_name,stop_lat,location_type,parent_station\n"
        "101,77,Elm St,40.1,1,\n101N,,Elm St,40.1,0,101\nE1,,Stairs,40.1,2,101\nx2,78,5 Av,40.2,,\n"
    )
    assert pairs("stops.txt", stops) == [("Elm St", "101"), ("5 Av", "x2")]
    for other in ("trip_id,service_id,route_id\nA1,Weekday,A\n", "id,lat,lon\n1,40.71,-74.01\n"):
        with pytest.raises(OffhookError, match="with --say"):
            read("other.txt", other)


def test_numbers_are_never_dropped_in_silence():
    table = "Name,Durchwahl\nAna Ruiz,4101\nZoë Kühn,4102\n"
    with pytest.raises(OffhookError, match="'Durchwahl' holds numbers: give --value"):
        read("a.csv", table)
    with pytest.raises(OffhookError, match="'Durchwahl' holds numbers"):
        read("a.csv", table + "Bo,none\n")
    assert pairs("a.csv", table, value="") == [("Ana Ruiz", ""), ("Zoë Kühn", "")]
    for heading in (
        "Mobile",
        "Direct Dial",
        "Desk phone",
        "Tel. No.",
        "Phone (work)",
        "Office Ext.",
    ):
        assert pairs("a.csv", table.replace("Durchwahl", heading)) == STAFF
    assert pairs("a.csv", "Name,Ext,Phone\nAna Ruiz,,4101\nZoë Kühn,,4102\n") == STAFF
    read("a.csv", "Name,Ext,Home phone\nAna,1,\nZoë,,555-0100\n", remarks := [])
    assert remarks[-1] == "Has no number: line 3."


@pytest.mark.parametrize(
    "line",
    ["Ana: 4101", "Ana - 4101", "Ana x4101", "Ana (ext. 4101)", "Ana 412-555-0100", "1. Ana"],
)
def test_numbers_typed_beside_names_are_not_made_part_of_them(line):
    with pytest.raises(OffhookError, match=r"write `Ann Lee \| value=4417`"):
        read("a.txt", f"{line}\n{line}\n")
    assert pairs("a.txt", f"{line} |\n{line} |\n") == [(line, "")] * 2


@pytest.mark.parametrize(
    "typed",
    [
        "4101\n4102",
        "4101, 4102",
        "4101/4102",
        "4101 4102",
        "4101;4102",
        "4101 or 412",
        "x101 & x102",
    ],
)
def test_two_numbers_in_a_cell_are_an_error_that_names_it(typed):
    with pytest.raises(OffhookError, match=r"a.xlsx:2: .*more than one number.*\(in B2\)"):
        read("a.xlsx", workbook(A=[["Name", "Ext"], ["Ana", typed]]))
    with pytest.raises(OffhookError, match=r"a.csv:2: .*more than one number.*\(in 'Ext'\)"):
        read("a.csv", f'Name,Ext\nAna,"{typed}"\n')


@pytest.mark.parametrize("heading", ["Phone", "Ext"])
@pytest.mark.parametrize(
    "typed", ["412-555-0100", "+44 20 7946 0958", "(412) 555-0100 x23", "030/123456"]
)
def test_one_number_in_groups_stays_as_typed(heading, typed):
    assert pairs("a.csv", f"Name,{heading}\nAna,{typed}\n") == [("Ana", typed)]


@pytest.mark.parametrize("name", ["a.txt", "a", "a.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "# export\ndn: cn=Ana Ruiz,dc=example\ncn: Ana Ruiz\ntelephoneNumber: 4101\n",
        "version: 1\n\ndn: cn=Ana\n",
        "#ABNF 1.0;\nroot $a;\n$a = yes | no;\n",
        "grammar a;\npublic <a> = yes | no;\n",
        "$a = yes;\n$b = no;\n",
        '<?xml version="1.0"?>\n<lexicon>\nAna\nZoë\nBo\n</lexicon>',
        "<people><name>Ana</name></people>",
        "<!DOCTYPE html>\nAna\nZoë\n",
        '[{"name": "Ana", "ext": 4101}]',
        '{"name": "Ana", "ext": 4101}\n{"name": "Zoë", "ext": 4102}',
        '[\n"Ana",\n"Zoë"\n]',
        "names:\n  - Ana\n  - Zoë\n",
        "- name: Ana\n  ext: 4101\n",
        "[4101]\ntype=endpoint\npassword=9731\n",
        "| Name | Ext |\n|---|---|\n| Ana | 4101 |\n",
        "BEGIN:VCALENDAR\nSUMMARY:Ana\nEND:VCALENDAR\n",
        "{\\rtf1 Ana\\par\nZoë\nBo}",
    ],
)
def test_markup_is_refused_by_saying_what_a_list_is(name, content):
    with pytest.raises(OffhookError, match="a list is text with an entry a line"):
        read(name, content)


@pytest.mark.parametrize(
    "lines",
    [
        ["Ruiz, Ana", "Kühn, Zoë, Jr."],
        ["Room 214", "Gate 12", "Route 66"],
        ["Fuji X100", "Fuji X200"],
        ["(412) 555-0100", "1-800-555-0100"],
        ["$5 Store", "$10 Store"],
        ["9:30 am", "10:15 am"],
        ["[Closed] Sales", "<b>Support</b>", "Stores"],
        ["1,000 Oaks", "2,500,000 Miles"],
    ],
)
def test_lines_that_only_resemble_something_else_are_entries(lines):
    assert pairs("a.txt", "\n".join(lines)) == [(line, "") for line in lines]


def test_a_cut_vcard_and_an_included_file_lose_nobody_in_silence():
    with pytest.raises(OffhookError, match="a.vcf:14: this vCard is damaged or cut short"):
        read("a.vcf", VCARDS.removesuffix("END:VCARD\n"))
    with pytest.raises(OffhookError, match="voicemail.conf:16: other files are not followed"):
        read("voicemail.conf", VOICEMAIL + "#include more.conf\n")


def test_empty_rows_never_reach_openpyxl(monkeypatch):
    source = zipfile.ZipFile(io.BytesIO(workbook(A=[["Name", "Ext"], *STAFF[:1]])))
    styled = (
        '<row r="{0}" s="0"><c r="A{0}" s="0"/><c r="B{0}" s="0" t="n"></c></row><row r="{1}"/>'
    )
    rows = "".join(styled.format(at, at + 1) for at in range(3, 20_001, 2))
    rows += '<row r="20001"><c r="A20001" t="inlineStr"><is><t>Bo</t></is></c></row>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            part = source.read(name).decode()
            archive.writestr(name, part.replace("</sheetData>", rows + "</sheetData>"))
    monkeypatch.setattr(workbooks, "_PIECE_BYTES", 1000)
    monkeypatch.setattr(workbooks, "MOST_FILLED_BYTES", 50_000)
    opened, load = [], openpyxl.load_workbook
    monkeypatch.setattr(
        openpyxl, "load_workbook", lambda *a, **k: opened.append(1) or load(*a, **k)
    )
    records = read("a.xlsx", file.getvalue())
    assert [(one.line, one.text) for one in records] == [(2, "Ana Ruiz"), (20_001, "Bo")]
    assert opened == [1]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.data(), st.sampled_from(list(EXPORTS)))
def test_a_damaged_export_is_read_or_refused_in_one_line(data, name):
    try:
        assert all(one.text for one in read(name, data.draw(damaged(EXPORTS[name].encode()))))
    except OffhookError as error:
        assert str(error).startswith(name) and len(str(error).splitlines()) == 1
