"""The streaming acoustic model: twelve rows of features in, four rows of logits out."""

from array import array

from micropython import const

from offhook.buffers import fill16, int16s
from offhook.kernels import run_layers
from offhook.model import BLOCK_FRAMES, Model

# Of a layer in layers.py.
_INPUTS = const(2)
_FIELDS = const(9)
_END = const(3)


class Network:
    """Write features at `model.features_at` in `arena`, run, and read at `model.logits_at`.

    The logits, in 32nds of a nat, describe the sound of `model.delay_frames` earlier.
    """

    def __init__(self, model: Model, spare_bytes: int = 0) -> None:
        layers = model.blob.integers("layers")
        widest = max(layers[field] for field in range(_INPUTS, len(layers), _FIELDS))
        # The assembler rearranges a layer's inputs past the end of the model's own arena.
        self.arena = int16s(model.arena_items + max(BLOCK_FRAMES * widest, spare_bytes // 2))
        self.spare = memoryview(self.arena)[model.arena_items :]  # free between runs
        self._plan = array("i", [model.arena_items]) + layers + array("i", [_END])
        self._blob = model.blob

    def reset(self) -> None:
        """Forget the past, as at the start of every training example."""
        fill16(self.arena, 0, len(self.arena), 0)

    def run(self) -> None:
        run_layers(self._blob.data, self._blob.pieces, self.arena, self._plan)
