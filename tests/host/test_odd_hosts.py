"""The commands on a computer whose cache, home, output or locale is not as it should be."""

import os
import subprocess
import sys

import pytest

from tests.support.demo_clips import FOLDER, NAMES, offhook

RECOGNIZE = ("recognize", "--list", NAMES, FOLDER / "henderson.wav")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="XDG's folders, and /dev/full")


def test_damaged_kernels_are_built_again(tmp_path):
    def run():
        script = [sys.executable, "-c", "import offhook_tools, offhook.buffers, offhook.blob"]
        subprocess.run(script, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, check=True)
        return {path: path.read_bytes() for path in tmp_path.rglob("*.o")}

    whole = run()
    assert whole
    for damage in (lambda code: b"", lambda code: code[:99], lambda code: bytes(64) + code[64:]):
        for path, code in whole.items():
            path.write_bytes(damage(code))
        assert run() == whole


def test_it_runs_with_no_home_to_enter(tmp_path):
    (home := tmp_path / "home").write_text("a file, which not even root can enter")
    environment = {name: value for name, value in os.environ.items() if "XDG" not in name}
    done = offhook(*RECOGNIZE, env=environment | {"HOME": str(home)})
    assert (done.returncode, done.stderr) == (0, "") and "Henderson" in done.stdout


@pytest.mark.parametrize(
    "arguments", [RECOGNIZE, ("compile", NAMES, "-o", "names.bin"), ("--version",)]
)
def test_a_full_standard_output_is_one_line(arguments, tmp_path):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "offhook_tools", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, b"offhook: No space left on device\n")


def test_an_ascii_locale_gets_escapes(tmp_path):
    (names := tmp_path / "names.txt").write_text("Hénderson\nHenderson | value=☎\n", "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for arguments in (
        ("recognize", "--list", names, FOLDER / "henderson.wav"),
        ("compile", names, "-o", tmp_path / "names.bin"),
    ):
        done = offhook(*arguments, env=ascii_only)
        assert (done.returncode, done.stderr) == (0, "") and "H\\xe9nderson" in done.stdout


def test_a_packed_list_is_no_more_readable_than_its_source(tmp_path):
    (names := tmp_path / "names.txt").write_text("Ann\n")
    for mode in (0o644, 0o600):
        names.chmod(mode)
        assert offhook("compile", names, "-o", tmp_path / "a.bin", umask=0o022).returncode == 0
        assert (tmp_path / "a.bin").stat().st_mode & 0o777 == mode


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (RECOGNIZE, ""),
        (("demo",), ""),
        (("say", "hello", "-o", "a.wav"), ""),
        (("compile", NAMES, "-o", "a.bin"), ""),
        (("evaluate",), 'pip install ".[evaluate]"'),
    ],
)
def test_the_base_install_is_enough_or_the_extra_is_named(arguments, complaint, tmp_path):
    script = """
import sys
sys.modules.update(dict.fromkeys("jiwer matplotlib numba onnx pydantic rich scipy torch".split()))
from offhook_tools.cli.main import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == bool(complaint)
    assert not complaint or (complaint in done.stderr and done.stderr.count("\n") == 1)
