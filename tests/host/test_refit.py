"""Refitting a model's constants, and the file that keeps them."""

import json
import shutil

import numpy as np
import pytest

from offhook.fixed_point import WEIGHT_ONE
from offhook_tools import OffhookError, Recognizer
from offhook_tools.model import FITTED_FILE, ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.training.fitting.logistic import fit_logistic
from offhook_tools.training.fitting.refit import open_bench, refit
from offhook_tools.training.fitting.tasks import read_task
from tests.support.demo_clips import FOLDER, NAMES


@pytest.fixture
def folder(model, tmp_path):
    return shutil.copytree(model.folder, tmp_path / "model", ignore=shutil.ignore_patterns("*.pt"))


def refit_on_the_demo(folder, start=None):
    bench, said = open_bench(folder, start), []
    names = f"{FOLDER / 'digits.jsonl'}=digits", f"{FOLDER / 'names.jsonl'}={NAMES}"
    refit(bench, [read_task(name, bench.model()) for name in names], said.append)
    return said


def test_named_fields_in_any_order_and_bare_arrays_give_the_same_model(model, folder):
    bench = Bench(folder)
    bench.save()
    named = json.loads((folder / FITTED_FILE).read_bytes())
    assert named["thresholds"] == dict(
        zip(("match", "sure"), bench.fitted["thresholds"], strict=True)
    )
    for text in (json.dumps(named, sort_keys=True), json.dumps(bench.fitted)):
        (folder / FITTED_FILE).write_text(text)
        assert Bench(folder).model().board_file == model.board_file


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"thresholds": {"mach": 1, "sure": 2}}', "field 'match'"), ("{", "not JSON")],
)
def test_a_mistake_in_the_file_is_named(folder, text, cause):
    (folder / FITTED_FILE).write_text(text)
    with pytest.raises(OffhookError, match=cause):
        Bench(folder)


def test_a_few_clips_leave_a_tuned_model_with_its_parents_values(model, folder):
    (folder / FITTED_FILE).unlink()
    said = refit_on_the_demo(folder, model.folder)
    assert [line.partition(":")[0] for line in said] == [
        "Keeping the values for lists",
        "Keeping the values for grammars",
    ]
    assert ModelFolder(folder).board_file == model.board_file


def test_a_model_with_no_values_is_fitted_on_whatever_there_is(folder):
    (folder / FITTED_FILE).unlink()
    unfitted = open_bench(folder).fitted
    assert "Fitting the confidence" in refit_on_the_demo(folder)
    fitted = Bench(folder).fitted
    assert all(fitted[name] != unfitted[name] for name in ("edit_costs", "list_odds"))
    names = Recognizer(NAMES, model=folder)
    assert names.recognize(FOLDER / "maria-garcia.wav").text == "Maria Garcia"
    assert names.recognize(FOLDER / "umbrella.wav").status == "no-match"


def test_the_logistic_fit_keeps_to_a_range_and_allows_for_offsets():
    rng = np.random.default_rng(0)
    features = np.column_stack([np.ones(200_000), rng.normal(20, 10, 200_000)])
    offsets = -3.0 * (rng.random(200_000) < 0.5)
    truths = rng.random(200_000) < 1 / (1 + np.exp(-features @ [-1, 0.1] - offsets))
    given = features, truths, np.ones(200_000), slice(0)
    assert fit_logistic(*given, {}, offsets) / WEIGHT_ONE == pytest.approx([-1, 0.1], rel=0.05)
    assert fit_logistic(*given, {1: (-90, -50)}, offsets)[1] == -50
