"""A model's network with its fitted constants, which can be tried with other values and saved."""

import json
from pathlib import Path

from offhook_tools.errors import OffhookError
from offhook_tools.files import write_whole
from offhook_tools.model import BOARD_FILE, FITTED_FILE, GRAPH_FILE, ModelFolder, naming
from offhook_tools.model.onnx_graph import read_graph
from offhook_tools.model.packing import Fitted, pack_model

_EVIDENCE = "constant cost cost_per_phoneme log_cost near_lead lead log_phonemes log_choices"
_EVIDENCE += " log_frames_per_phoneme log_blur"
# The names of each table's integers in fitted.json, in the order of the board file.
FIELDS = {
    "fixed_length": "length",
    "linear_rule": "length_at_no_frames frames_at_no_length",
    "learned_rule": "constant log_frames log_phonemes log_blur log_misfit log_rank gap gap_ratio",
    "graph_search": "beam word_penalty penalty_per_doubling phoneme_bonus garbage_cost",
    "vowel_costs": "extra missing",
    "list_odds": _EVIDENCE,
    "grammar_odds": _EVIDENCE,
    "thresholds": "match sure",
}


class Bench:
    def __init__(self, folder: Path, defaults: Fitted | None = None) -> None:
        """The folder's own fitted values, where it has them, replace `defaults`."""
        self.folder = folder
        with naming(folder / GRAPH_FILE):
            self._network, self.inventory = read_graph(folder / GRAPH_FILE)
        self.fitted = dict(defaults or {})
        if (folder / FITTED_FILE).exists():
            self.fitted |= self._read(folder / FITTED_FILE)

    def model(self, trial: Fitted | None = None) -> ModelFolder:
        """The model with the values fitted so far, and `trial` over them."""
        fitted = {**self.fitted, **(trial or {})}
        return ModelFolder(self.folder, pack_model(self._network, self.inventory, fitted))

    def save(self) -> None:
        lines = []
        for name, values in sorted(self.fitted.items()):
            fields = self._fields(name)
            named = (
                dict(zip(fields, values, strict=False)) if len(fields) >= len(values) else values
            )
            lines.append(f"{json.dumps(name)}: {json.dumps(named)}")
        board_file = self.model().board_file
        write_whole(self.folder / FITTED_FILE, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
        write_whole(self.folder / BOARD_FILE, board_file)

    def _fields(self, table: str) -> list[str]:
        if table == "unit_penalties":
            return [*self.inventory.phonemes, "(blank)"]
        return FIELDS.get(table, "").split()

    def _read(self, path: Path) -> Fitted:
        """A table is a bare array, or names its first fields in any order."""
        try:
            return {
                name: [table[field] for field in self._fields(name)[: len(table)] or table]
                if isinstance(table, dict)
                else table
                for name, table in json.loads(path.read_bytes()).items()
            }
        except KeyError as error:
            raise OffhookError(f"{path}: a table lacks its field {error}") from error
        except ValueError as error:
            raise OffhookError(f"{path}: not JSON: {error}") from error
