"""From corpora to a model's folder: align, train, quantise, and train the pronouncer."""

import os
import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import torch
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from offhook_tools import model
from offhook_tools.audio.codecs import has_amr
from offhook_tools.baseline.hmm import BASELINE_FILE
from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.dictionary import read_dictionary
from offhook_tools.model.inventory import Inventory
from offhook_tools.model.onnx_graph import write_graph
from offhook_tools.resources import DEFAULT_MODEL
from offhook_tools.training import held_out
from offhook_tools.training.baseline import train_baseline
from offhook_tools.training.batches import Batches
from offhook_tools.training.fitting.tasks import Task
from offhook_tools.training.material import Material
from offhook_tools.training.network import Network, Shape
from offhook_tools.training.prepare import prepare
from offhook_tools.training.pronouncer import train_pronouncer
from offhook_tools.training.quantise import quantise
from offhook_tools.training.trainer import load_network, save_network, train

MOST_PHONEMES = 62  # so that the table of edit costs fits one piece of the board file
LANGUAGE_FILES = (model.PRONOUNCER_FILE, "*.toml", "*.LICENSE", "voice.bin", "grammars/*")
LOG_EVERY_STEPS = 100
_console = Console(stderr=True)


class Run:
    """Everything is kept in `out`, so running the same command again resumes."""

    def __init__(
        self, out: Path, dictionary: Path | None, start: Path | None, sizes: dict[str, int]
    ) -> None:
        """`sizes` are those of `Shape.of`, for a new network."""
        self.out, self.work, self._start = out, out / "work", start
        if start and start.resolve() == out.resolve():
            raise OffhookError(f"{out}: --out must not be the model that --from names")
        if (out / model.GRAPH_FILE).exists() and not self.work.exists():
            raise OffhookError(f"{out}: already holds a model; name another folder")
        self._lexicon_folder = None if dictionary else start or DEFAULT_MODEL
        self._dictionary_file = dictionary or (start or DEFAULT_MODEL) / model.DICTIONARY_FILE
        self._dictionary = read_dictionary(self._dictionary_file)
        symbols = {one for forms in self._dictionary.values() for form in forms for one in form}
        self._inventory = (
            model.ModelFolder(start).inventory if start else Inventory.of_symbols(symbols)
        )
        self._inventory.encode(symbols)  # refuses a dictionary that the starting model cannot say
        if not 0 < len(self._inventory.phonemes) <= MOST_PHONEMES:
            count = len(self._inventory.phonemes)
            raise OffhookError(f"{dictionary}: has {count} phonemes; the limit is {MOST_PHONEMES}")
        self._shape = Shape.of(len(self._inventory.phonemes), **sizes)

    def load(
        self, sources: dict[Path, float], noises: list[Path], favour: Path | None, hold_out: bool
    ) -> list[Task]:
        """Read and align the corpora. With `hold_out`, give a task made of speech kept aside."""
        with model.naming(favour or ""):
            favoured = favour.read_text("utf-8-sig", "replace").lower().split() if favour else []
        with model.naming(self.out):
            self.work.mkdir(parents=True, exist_ok=True)
            aligner = self.out / model.ALIGNER_FILE
            if self._start:
                shutil.copyfile(self._start / model.ALIGNER_FILE, aligner)
        self._material = material = Material(
            prepare(list(sources), self._dictionary, self._inventory, aligner, self.work),
            list(sources.values()),
            self._dictionary_file,
            self._inventory,
            tuple(noises),
            frozenset(favoured),
            hold_out,
        )
        sounds = material.sounds  # a fault in a manifest is clearer here than in a worker
        if not hold_out:
            return []
        return [held_out.as_task(material.held, self._dictionary, self._inventory, sounds)]

    def train_network(self, steps: int, pace: float, seed: int, teacher: Path | None) -> None:
        torch.manual_seed(seed)
        torch.set_flush_denormal(True)
        # Making a batch takes as long as a CPU takes to learn from it, and far longer than a GPU.
        cores = os.process_cpu_count() or 1
        workers = max(cores - 1 if torch.cuda.is_available() else cores // 2, 1)
        torch.set_num_threads(max(cores - workers, 1))
        network = _float_network(self._start) if self._start else Network(self._shape)
        teaching = _float_network(teacher) if teacher else None
        if teacher and teaching:
            has_same_units = model.ModelFolder(teacher).inventory == self._inventory
            if not has_same_units or teaching.shape.delay != network.shape.delay:
                raise OffhookError(f"{teacher}: a teacher needs the same phonemes and look-ahead")
        if not has_amr():
            _console.print("No opencore-amr library here, so GSM will stand in for AMR.")
        batches = Batches(self._material, network.shape.delay, seed=seed)
        with _progress("Training the network") as report:
            train(
                network,
                batches,
                steps,
                self.work / "checkpoint.pt",
                lambda step, loss: report(step, steps, loss),
                pace,
                workers,
                teaching,
            )
        save_network(network, self.out / model.FLOAT_FILE)
        sample = batches[0]
        integers = quantise(network, sample.features, sample.cues, sample.ages)
        write_graph(integers, self._inventory, self.out / model.GRAPH_FILE)

    def add_lexicon(self) -> None:
        """Copy the dictionary, and its language's files; a new language needs a pronouncer."""
        if self._dictionary_file.resolve() != (self.out / model.DICTIONARY_FILE).resolve():
            shutil.copyfile(self._dictionary_file, self.out / model.DICTIONARY_FILE)
        if self._lexicon_folder:
            for pattern in LANGUAGE_FILES:
                for path in self._lexicon_folder.glob(pattern):
                    target = self.out / path.relative_to(self._lexicon_folder)
                    target.parent.mkdir(exist_ok=True)
                    shutil.copyfile(path, target)
        elif not (self.out / model.PRONOUNCER_FILE).exists():
            with _progress("Training the pronouncer") as report:
                train_pronouncer(
                    self._dictionary,
                    self._inventory,
                    self.out / model.PRONOUNCER_FILE,
                    report=report,
                )

    def add_baseline(self) -> None:
        material = self._material
        train_baseline(material.corpora, self._inventory, material.sounds, self.out / BASELINE_FILE)


def _float_network(folder: Path) -> Network:
    with model.naming(folder / model.FLOAT_FILE):
        return load_network(folder / model.FLOAT_FILE)


@contextmanager
def _progress(title: str) -> Iterator[Callable[[int, int, float], None]]:
    """A bar on a terminal, and a line now and then, which is what a log file keeps."""
    recent: deque[float] = deque(maxlen=LOG_EVERY_STEPS)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=_console) as bar:
        task = bar.add_task(title)

        def report(step: int, steps: int, loss: float) -> None:
            recent.append(loss)
            bar.update(task, completed=step, total=steps)
            if step % LOG_EVERY_STEPS == 0 or step == steps:
                _console.print(f"step {step} of {steps}: loss {fmean(recent):.3f}")

        yield report
