"""`offhook train` from end to end on a few synthetic sentences, and its delicate parts."""

import json
import pickle
import random
import subprocess

import numpy as np
import pytest
import torch

from offhook_tools import Recognizer
from offhook_tools.audio import read_audio
from offhook_tools.errors import OffhookError
from offhook_tools.evaluation.entries import Entries
from offhook_tools.lexicon.dictionary import read_dictionary
from offhook_tools.manifest import Clip
from offhook_tools.model import ALIGNER_FILE, DICTIONARY_FILE, FLOAT_FILE, ModelFolder
from offhook_tools.model.fitted import Bench
from offhook_tools.model.packing import pack_model
from offhook_tools.training import rivals, trainer
from offhook_tools.training.aligner import Aligner
from offhook_tools.training.batches import Batches
from offhook_tools.training.corpus import Recording, read_corpus
from offhook_tools.training.depthwise import depthwise, plain_depthwise
from offhook_tools.training.losses import losses
from offhook_tools.training.material import Material
from offhook_tools.training.network import Network, Shape
from offhook_tools.training.prepare import prepare
from offhook_tools.training.quantise import quantise
from offhook_tools.training.rivals import Rivals
from offhook_tools.vocabulary import vocabulary_of_texts
from tests.support.demo_clips import FOLDER, offhook

WORDS = "seven yellow machine north window coffee garden people river station".split()


def say(text, path):
    subprocess.run(["flite", "-t", text, "-o", path], check=True)
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A LibriSpeech folder of 26 sentences."""
    folder = tmp_path_factory.mktemp("corpus")
    chapter, choose = folder / "1" / "2", random.Random(0)
    chapter.mkdir(parents=True)
    with (chapter / "1-2.trans.txt").open("w") as transcript:
        for number in range(26):
            text, name = " ".join(choose.sample(WORDS, 4)), f"1-2-{number}"
            say(text, chapter / f"{name}.flac")
            print(name, text.upper(), file=transcript)
    return folder


@pytest.fixture(scope="module")
def material(model, corpus, tmp_path_factory):
    file, work = model.folder / DICTIONARY_FILE, tmp_path_factory.mktemp("work")
    aligner = model.folder / ALIGNER_FILE
    aligned = prepare([corpus], read_dictionary(file), model.inventory, aligner, work)
    return Material(aligned, [1], file, model.inventory, favoured=frozenset({"seven"}))


@torch.no_grad()
def ctc_loss(network, batch):
    return losses(network, batch, *network(batch.features, batch.cues, batch.ages))[0].item()


def test_a_new_language_is_trained_from_a_corpus_and_a_dictionary(model, corpus, tmp_path):
    english = read_dictionary(model.folder / DICTIONARY_FILE)
    words = [*WORDS, *[word for word in english if word.isalpha()][::400]]
    lines = (f"{word} {' '.join(english[word][0]).lower()}\n" for word in words)
    (tmp_path / "words.dict").write_text("".join(lines))
    out = tmp_path / "model"
    shape = "--width 64 --blocks 3 --taps 4 --ahead 4 --steps 2".split()
    done = offhook("train", corpus, "--dictionary", tmp_path / "words.dict", *shape, "-o", out)
    assert done.returncode == 0, done.stderr
    assert "step 2 of 2" in done.stderr
    trained = ModelFolder(out)
    assert {"s", "ow"} <= set(trained.inventory.phonemes)
    assert "ow" in trained.inventory.vowels
    assert trained.firmware.delay_frames == 4
    entries = Entries(vocabulary_of_texts(trained, ["seven", "yellowish"]))
    assert entries.sounds("seven") == {trained.inventory.encode("s eh1 v ah0 n".split())}
    assert all(entries.sounds("yellowish"))  # that needs the new pronouncer
    assert entries.sounds("yellowish")


def test_a_network_of_another_shape_learns_to_hear_its_words(model, material, tmp_path):
    torch.manual_seed(0)
    network = Network(Shape.of(len(model.inventory.phonemes), width=64, blocks=3, taps=4, ahead=4))
    batches = Batches(material, network.shape.delay, frames=500)
    trainer.train(network, batches, 200, tmp_path / "checkpoint.pt", lambda *_: None, 2, workers=0)
    sample = batches[0]
    integers = quantise(network, sample.features, sample.cues, sample.ages)
    board_file = pack_model(integers, model.inventory, Bench(model.folder).fitted)
    recognizer = Recognizer(WORDS, model=ModelFolder(model.folder, board_file))
    heard = [recognizer.recognize(say(word, tmp_path / "word.wav")).alternatives for word in WORDS]
    assert sum(one[0].text == word for one, word in zip(heard, WORDS, strict=True) if one) >= 8


def test_fine_tuning_learns_the_corpus_and_keeps_what_the_model_knew(
    model, corpus, material, tmp_path
):
    fit = f"{FOLDER / 'names.jsonl'}={FOLDER / 'names.txt'}"
    command = ("train", f"{corpus}=2", "--from", model.folder, "--fit", fit, "-o", tmp_path)
    done = offhook(*command, "--steps", 25, "--pace", 0.5)
    assert done.returncode == 0, done.stderr
    assert ModelFolder(tmp_path).board_file != model.board_file
    before, after = (trainer.load_network(one / FLOAT_FILE) for one in (model.folder, tmp_path))
    unseen = Batches(material, before.shape.delay, seed=1)[0]
    assert ctc_loss(after, unseen) < 0.8 * ctc_loss(before, unseen)
    names = Recognizer(FOLDER / "names.txt", model=tmp_path)
    assert names.recognize(FOLDER / "patterson.wav").text == "Patterson"
    fitted = json.loads((tmp_path / "fitted.json").read_bytes())
    assert offhook("train", "--refit", "--fit", fit, "-o", tmp_path).returncode == 0
    assert json.loads((tmp_path / "fitted.json").read_bytes()) == fitted


def test_training_never_overwrites_a_finished_model(corpus, tmp_path):
    (tmp_path / "model.onnx").touch()
    done = offhook("train", corpus, "-o", tmp_path)
    assert done.returncode == 1
    assert "already holds a model" in done.stderr


def test_a_mistake_in_fit_is_found_before_training(corpus, tmp_path):
    done = offhook("train", corpus, "--fit", f"{FOLDER / 'names.jsonl'}=gone.txt", "-o", tmp_path)
    assert "no such list" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--width 100", "multiple of 16"),
        ("--blocks 2 --taps 2 --ahead 3", "2 at most"),
        ("--width 64 --from models/en-us", "keeps its shape"),
    ],
)
def test_an_impossible_shape_is_refused(corpus, tmp_path, options, cause):
    assert cause in offhook("train", corpus, *options.split(), "-o", tmp_path).stderr


def test_a_worker_is_sent_no_corpus_and_makes_the_same_batch(material):
    batches = Batches(material, 7, frames=600)
    here = batches[3]
    sent = pickle.dumps(batches)
    assert len(sent) < 2000
    there = pickle.loads(sent)[3]
    assert all(map(torch.equal, here[:-1], there[:-1], strict=True))
    assert here.rivals == there.rivals


def test_a_resumed_run_equals_an_unbroken_one(model, material, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    shape = Shape(len(model.inventory.phonemes), 32, 4, (1, 1, 0))
    batches = Batches(material, shape.delay, frames=300)

    def run(name, stop_at=0):
        def report(step, loss):
            if step == stop_at:
                raise InterruptedError

        torch.manual_seed(0)
        network = Network(shape)
        trainer.train(network, batches, 5, tmp_path / name, report, workers=0)
        return network.state_dict()

    with pytest.raises(InterruptedError):
        run("broken.pt", stop_at=3)
    whole, resumed = run("whole.pt"), run("broken.pt")
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


def test_the_aligner_finds_words_between_pauses(model):
    first, second = read_audio(FOLDER / "henderson.wav"), read_audio(FOLDER / "reception.wav")
    samples = np.concatenate([first, np.zeros(4000, np.int16), second])
    aligner = Aligner(model.inventory)
    aligner.load(model.folder / ALIGNER_FILE)
    clip = Clip(audio_filepath="", text="Henderson Recepshun")
    dictionary = {"henderson": [tuple("HH EH1 N D ER0 S AH0 N".split())]}
    known, unknown = aligner.align(Recording(clip, samples), dictionary).words
    assert (known.units, unknown.units) == (model.inventory.encode(dictionary["henderson"][0]), b"")
    assert known.end - known.start > 35
    assert known.end <= len(first) // 80 + 3 < unknown.end


def test_a_word_at_the_very_start_of_its_file_keeps_every_phoneme(model):
    aligner = Aligner(model.inventory)
    aligner.load(model.folder / ALIGNER_FILE)
    form, samples = tuple("P AE1 T ER0 S AH0 N".split()), read_audio(FOLDER / "patterson.wav")
    clip = Clip(audio_filepath="", text="patterson")
    for start in range(0, 2400, 160):
        (word,) = aligner.align(Recording(clip, samples[start:]), {"patterson": [form]}).words
        assert word.units == model.inventory.encode(form)


def test_the_depthwise_filter_has_the_right_gradient_and_keeps_examples_apart():
    torch.manual_seed(0)
    frames = torch.randn(9, 3, dtype=torch.double, requires_grad=True)
    taps = torch.randn(4, 3, dtype=torch.double, requires_grad=True)
    ages = torch.tensor([0, 1, 2, 3, 4, 0, 1, 2, 3])
    assert torch.autograd.gradcheck(depthwise, (frames, taps, ages, 1))
    together = depthwise(frames, taps, ages, 1)
    assert all(map(torch.allclose, together, plain_depthwise(frames, taps, ages, 1), strict=True))
    alone = depthwise(frames[5:], taps, ages[5:], 1)
    assert all(torch.equal(both[5:], one) for both, one in zip(together, alone, strict=True))


def test_a_words_rivals_are_near_it_and_are_not_its_own_variants(model):
    spoken = {
        "either": ["IY1 DH ER0", "AY1 DH ER0"],
        "neither": ["N IY1 DH ER0"],
        "eater": ["IY1 T ER0"],
        "eitherr": ["IY1 DH ER1"],
        "leather": ["L EH1 DH ER0"],
    }
    dictionary = {word: [tuple(form.split()) for form in forms] for word, forms in spoken.items()}
    units = {word: model.inventory.encode(forms[0]) for word, forms in dictionary.items()}
    words = [units["leather"], units["either"]]
    found = Rivals(dictionary, model.inventory).of(words, np.random.default_rng(0))
    assert set(found) == {units["leather"] + units[word] for word in ("neither", "eater")}


def test_the_rival_loss_counts_each_examples_closest_strings():
    torch.manual_seed(0)
    rng, lengths = random.Random(0), torch.tensor([9, 4, 7])
    scores = torch.randn(9, 3, 5).log_softmax(2).requires_grad_()

    def cost(example, units):
        targets = torch.tensor([list(units)])
        sizes = lengths[example : example + 1], torch.tensor([len(units)])
        return torch.ctc_loss(scores[:, [example]], targets, *sizes, 4, reduction=0)[0]

    said = torch.stack([cost(example, b"\0\1") for example in range(3)])
    strings = [bytes(rng.choices(range(4), k=rng.randint(1, 5))) for _ in range(20)]
    tried = {0: strings, 1: [b"\2", b"\0\0\0\0"]}  # the last is too long for four frames
    expected = 0
    for example, some in tried.items():
        closest = torch.stack([cost(example, one) for one in some]).sort()[0][: rivals.CLOSEST]
        leads = rivals.SCALE * (said[example] - closest) + rivals.MARGIN_NATS
        expected += leads.exp().sum().log1p().item()
    pairs = [(example, one) for example, some in tried.items() for one in some]
    loss = rivals.rival_loss(scores, lengths, said, pairs)
    assert loss.item() == pytest.approx(expected)
    assert torch.autograd.grad(loss, scores)[0].isfinite().all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("{}", "bad.jsonl:1: audio_filepath"),
        ("\nnonsense", "bad.jsonl:2: Invalid JSON"),
    ],
)
def test_a_bad_manifest_is_named_with_its_line(tmp_path, text, cause):
    (tmp_path / "bad.jsonl").write_text(text)
    with pytest.raises(OffhookError, match=cause):
        read_corpus(tmp_path / "bad.jsonl")
