"""Imports run one way, between packages and between modules, even those inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import offhook_tools
from offhook_tools.vocabulary import cache

ROOT = Path(offhook_tools.__file__).parent
# Each may import only those before it.
LAYERS = """
    errors resources files simulator settings manifest audio model lexicon vocabulary api
    rate_picker voice kiosk baseline evaluation training boards emulator serve cli __main__
""".split()
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
    if path != ROOT / "__init__.py" and "bundled" not in path.parts
}


def imports_of(module):
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
    ours = {name.partition(".")[2] for name in names if name.startswith("offhook_tools.")}
    return {name if name in FILES else name.rpartition(".")[0] for name in ours}


def layer_of(module):
    return module.partition(".")[0]


@pytest.fixture(scope="module")
def imports():
    return {module: imports_of(module) for module in FILES}


def test_a_package_imports_only_those_below_it(imports):
    assert set(map(layer_of, FILES)) == set(LAYERS)
    upwards = [
        (module, other)
        for module, others in imports.items()
        for other in others
        if LAYERS.index(layer_of(other)) > LAYERS.index(layer_of(module))
    ]
    assert not upwards


def test_no_modules_import_each_other(imports):
    assert set(TopologicalSorter(imports).static_order()) == set(FILES)


def test_the_list_cache_watches_all_the_code_that_compiles(imports):
    reached, waiting = set(), {"vocabulary"}
    while waiting:
        reached |= waiting
        waiting = {other for module in waiting for other in imports[module]} - reached
    plumbing = {"errors", "files", "resources"}
    assert set(map(layer_of, reached)) - plumbing == set(cache.COMPILER_PACKAGES)
