"""The attendant's longest way round, on the emulated Pico 2, with its stack and its heap."""

from offhook_tools.boards.config import load_board
from offhook_tools.boards.image import file_system
from offhook_tools.boards.release import chosen_kiosk, make_release
from offhook_tools.emulator.rehearsal import Caller, rehearse
from offhook_tools.vocabulary.source import Source
from tests.firmware.test_attendant import STAFF, said
from tests.support.telephone import keyed


def test_it_narrows_describes_and_takes_keys(model, tmp_path):
    (tmp_path / "staff.csv").write_text(STAFF)
    board, caller = load_board("pico2"), Caller().lift()
    release = make_release(board, model, chosen_kiosk(model, Source(tmp_path / "staff.csv")))
    keys = "99#", "99#", "25275#", "2", "1"  # two wrong extensions, and then CLARK
    for reply in [said("Smith"), said("Robert"), said("no"), *map(keyed, keys)]:
        caller.answer(reply)
    run = rehearse(file_system(board, release), model, caller.wait(10_000).hang_up())
    assert not (run.all("error") or run.all("overrun"))
    offers = [(one["value"], one["confirmed"]) for one in run.all("confirmed")]
    assert offers == [("4109", False), ("4500", False), ("4501", True)]
    assert [one["number"] for one in run.all("dial")] == ["4501"]
