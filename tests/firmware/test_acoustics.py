"""From samples to costs: the firmware against G.711, ONNX and their floating-point forms."""

import io
from array import array

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
import torch

from offhook import g711
from offhook.front_end import HISTORY_SAMPLES, FrontEnd
from offhook.network import Network
from offhook.scores import Scorer
from offhook_tools.audio import read_audio
from offhook_tools.model import FLOAT_FILE, GRAPH_FILE
from offhook_tools.model.cues import CUES, SIGNS
from offhook_tools.model.features import BANDS, log_mel
from offhook_tools.model.fitted import Bench
from offhook_tools.training.trainer import load_network
from tests.support.demo_clips import FOLDER

RANDOM = np.random.default_rng(0)
SPEECH = read_audio(FOLDER / "david-thompson.wav")[:7680]
SPEECH = (SPEECH + RANDOM.normal(0, 20, len(SPEECH))).astype(np.int16)
SOUNDS = {
    "speech": SPEECH,
    "faint speech": SPEECH // 50,
    "full-scale noise": RANDOM.choice([-32768, 32767], 7680).astype(np.int16),
    "full-scale tone": np.resize(np.array([32767, 32767, -32768, -32768], np.int16), 7680),
    "full-scale clicks": np.where(np.arange(7680) % 301, -32768, 32767).astype(np.int16),
    "silence": np.zeros(7680, np.int16),
}


def firmware_features(model, samples):
    features = np.zeros((len(samples) // 80, BANDS), np.int16)
    padded = np.pad(samples, (HISTORY_SAMPLES, 0), "edge")
    FrontEnd(model.firmware).run(padded, HISTORY_SAMPLES, len(features), features, 0)
    return features


def random_cues(features):
    return np.random.default_rng(2).integers(0, 49, (len(features) // 3, CUES))


def firmware_outputs(model, features, cues):
    """Each frame's logits, and then its signs."""
    firmware, network = model.firmware, Network(model.firmware)
    arena, outputs = np.frombuffer(network.arena, np.int16), []
    places = {firmware.logits_at: firmware.non_speech + 1, firmware.signs_at: len(SIGNS)}
    for block, told in zip(
        features.reshape(-1, 12 * BANDS), cues.reshape(-1, 4 * CUES), strict=True
    ):
        arena[firmware.features_at :][: len(block)] = block
        arena[firmware.cues_at :][: len(told)] = told
        network.run()
        outputs.append(np.hstack([arena[at:][: 4 * n].reshape(4, n) for at, n in places.items()]))
    return np.vstack(outputs)


@pytest.mark.parametrize(
    ("decode", "name"), [(g711.decode_mu_law, "ULAW"), (g711.decode_a_law, "ALAW")]
)
def test_g711_decodes_as_libsndfile_does(decode, name):
    coded, samples = bytes(range(256)), array("h", bytes(512))
    decode(coded, samples, 256)
    raw = {"format": "RAW", "subtype": name, "samplerate": 8000, "channels": 1}
    assert list(samples) == soundfile.read(io.BytesIO(coded), dtype="int16", **raw)[0].tolist()


@pytest.mark.parametrize("name", SOUNDS)
def test_training_features_match_the_firmware(model, name):
    expected = log_mel(SOUNDS[name])
    error = np.abs(firmware_features(model, SOUNDS[name]) - expected)
    loudest = expected.max(axis=1, keepdims=True)
    within_40_db = expected >= loudest - 40 / 3 * 16
    assert error[within_40_db].max() < 4  # 0.75 dB
    assert error[within_40_db].mean() < 0.5


@pytest.mark.parametrize("name", [*SOUNDS, "saturating"])
def test_onnx_gives_the_firmware_s_integers(model, name):
    if name in SOUNDS:
        features = firmware_features(model, SOUNDS[name])
    else:
        features = np.random.default_rng(1).choice([-32768, 32767], (96, BANDS)).astype(np.int16)
    session = onnxruntime.InferenceSession(model.folder / GRAPH_FILE)
    inputs = {"features": features[None].astype(np.int32)}
    cues = random_cues(features)
    expected = np.dstack(session.run(None, inputs | {"cues": cues[None].astype(np.int32)}))[0]
    assert np.array_equal(firmware_outputs(model, features, cues), expected)
    expected = np.dstack(session.run(None, inputs))[0]
    assert np.array_equal(firmware_outputs(model, features, 0 * cues), expected)


def test_the_graph_holds_only_integers(model):
    graph = onnx.shape_inference.infer_shapes(onnx.load(model.folder / GRAPH_FILE)).graph
    types = {value.type.tensor_type.elem_type for value in graph.value_info}
    types |= {tensor.data_type for tensor in graph.initializer}
    assert types == {onnx.TensorProto.INT8, onnx.TensorProto.INT32, onnx.TensorProto.INT64}


def test_the_shipped_board_file_is_made_from_the_shipped_graph(model):
    assert Bench(model.folder).model().board_file == model.board_file


def test_quantising_keeps_the_float_network_s_probabilities(model):
    features = firmware_features(model, SPEECH)
    with torch.no_grad():
        network = load_network(model.folder / FLOAT_FILE)
        ages = torch.arange(len(features) // 3)
        expected = network(torch.tensor(features).float(), torch.zeros(len(ages), CUES), ages)[0]
        expected = expected[:, : -len(SIGNS)]
    found = torch.tensor(firmware_outputs(model, features, 0 * random_cues(features))) / 32
    found = found[:, : -len(SIGNS)]
    assert (found.softmax(1) - expected.softmax(1))[network.shape.delay :].abs().max() < 0.1


@pytest.mark.parametrize("seed", range(10))
def test_costs_are_log_probabilities(model, seed):
    firmware = model.firmware
    blank = firmware.blank
    logits = np.random.default_rng(seed).normal(0, 100, blank + 3).astype(np.int16)
    arena = np.concatenate([np.zeros(firmware.logits_at, np.int16), logits])
    arena, row = np.resize(arena, firmware.arena_items), bytearray(firmware.row_bytes)
    Scorer(firmware).run(arena, 0, row)
    row = np.array(row, float)
    nats = logits / 32 - np.logaddexp.reduce(logits / 32)
    units = np.append(nats[:blank], np.logaddexp.reduce(nats[blank:]))
    units -= np.array(firmware.blob.integers("unit_penalties")) / 32
    expected = [*(units.max() - units), -np.logaddexp(*nats[-2:]), -nats[-1]]
    assert np.abs(row[: blank + 3] - np.minimum(8 * np.array(expected), 255)).max() < 2
