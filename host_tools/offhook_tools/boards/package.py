"""The firmware as a `mip` package. `python -m offhook_tools.boards.package` rewrites the file."""

import json
import tomllib

from offhook_tools.boards.mpy import FIRMWARE

PACKAGE_FILE = FIRMWARE.parent / "package.json"


def package_json() -> str:
    version = tomllib.loads((FIRMWARE.parents[1] / "pyproject.toml").read_text())["project"][
        "version"
    ]
    paths = sorted(path.relative_to(FIRMWARE.parent).as_posix() for path in FIRMWARE.rglob("*.py"))
    urls = ",\n".join(f"    {json.dumps([path, path])}" for path in paths)
    return f'{{\n  "version": "{version}",\n  "urls": [\n{urls}\n  ]\n}}\n'


if __name__ == "__main__":
    PACKAGE_FILE.write_text(package_json())
