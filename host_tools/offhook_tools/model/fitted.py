"""A model's network with its fitted constants, which can be tried with other values and saved."""

import json
from pathlib import Path

from offhook_tools.files import write_whole
from offhook_tools.model import BOARD_FILE, FITTED_FILE, GRAPH_FILE, ModelFolder, naming
from offhook_tools.model.onnx_graph import read_graph
from offhook_tools.model.packing import Fitted, pack_model


class Bench:
    def __init__(self, folder: Path, defaults: Fitted | None = None) -> None:
        """The folder's own fitted values, where it has them, replace `defaults`."""
        self.folder = folder
        with naming(folder / GRAPH_FILE):
            self._network, self.inventory = read_graph(folder / GRAPH_FILE)
        self.fitted = dict(defaults or {})
        if (folder / FITTED_FILE).exists():
            self.fitted |= json.loads((folder / FITTED_FILE).read_bytes())

    def model(self, trial: Fitted | None = None) -> ModelFolder:
        """The model with the values fitted so far, and `trial` over them."""
        fitted = {**self.fitted, **(trial or {})}
        return ModelFolder(self.folder, pack_model(self._network, self.inventory, fitted))

    def save(self) -> None:
        lines = [
            f"{json.dumps(name)}: {json.dumps(self.fitted[name])}" for name in sorted(self.fitted)
        ]
        board_file = self.model().board_file
        write_whole(self.folder / FITTED_FILE, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
        write_whole(self.folder / BOARD_FILE, board_file)
