"""Files that are written from others."""

import stat

import pytest

from offhook_tools.files import write_whole


@pytest.mark.parametrize(("source_mode", "mode"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
def test_a_file_is_no_more_readable_than_its_source(tmp_path, source_mode, mode):
    source, made = tmp_path / "source", tmp_path / "made"
    for path, first_mode in ((source, source_mode), (made, 0o644)):
        path.touch()
        path.chmod(first_mode)
    write_whole(made, b"new", [source])
    assert (made.read_bytes(), stat.S_IMODE(made.stat().st_mode)) == (b"new", mode)
