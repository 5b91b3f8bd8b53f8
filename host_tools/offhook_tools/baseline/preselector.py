"""From audio to ranked candidates: the baseline's string, read by the firmware's lexical access."""

from offhook.lexical_access import LexicalAccess
from offhook.tree import entry_of, read_entry
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import Samples
from offhook_tools.baseline import hmm
from offhook_tools.errors import OffhookError
from offhook_tools.model import ModelFolder
from offhook_tools.model.features import log_mel
from offhook_tools.model.fitted import Bench

TOKENS = 1 << 16  # the paper's lists run to 9% of the entries; the board's beam is far narrower
LEAF_MASK = (1 << 22) - 1


class Preselector:
    def __init__(self, model: ModelFolder, vocabulary: Vocabulary) -> None:
        """Uses the baseline in the model's folder."""
        path = model.folder / hmm.BASELINE_FILE
        self._baseline = hmm.Baseline.load(path)
        if len(self._baseline.unit_of_phoneme) != len(model.inventory.phonemes):
            raise OffhookError(f"{path}: trained for a model with other phonemes")
        trial = Bench(model.folder).model(
            {"edit_costs": self._baseline.edit_costs.ravel().tolist()}
        )
        self._access = LexicalAccess(trial.firmware, TOKENS)
        self._vocabulary = vocabulary
        # A place with no runners-up, so that only the learned costs price it.
        self._place = b"\xff" * model.firmware.row_bytes

    def candidates(self, samples: Samples, modelling: hmm.Modelling, most: int) -> list[str]:
        """The texts of up to `most` spoken forms, the likeliest first."""
        baseline, access, blob = self._baseline, self._access, self._vocabulary.blob
        frames = hmm.quantise(hmm.stream_terms(log_mel(samples)), baseline.codebooks)
        access.start(self._vocabulary)
        for unit in hmm.build_string(hmm.state_scores(*frames, baseline.weights), modelling):
            access.advance(self._place, unit)
        count = access.rank(most)
        leaves = (candidate & LEAF_MASK for candidate in access.candidates[:count])
        return [read_entry(blob, entry_of(blob.data, blob.pieces, leaf))[1] for leaf in leaves]
