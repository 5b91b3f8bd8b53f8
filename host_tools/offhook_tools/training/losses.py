"""What the network is trained to get right."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from offhook_tools.model.cues import SIGNS
from offhook_tools.training.batches import Batch
from offhook_tools.training.network import Network
from offhook_tools.training.rivals import rival_loss

GUIDE_WEIGHT, KIND_WEIGHT, RIVAL_WEIGHT = 0.2, 0.3, 3.0
SIGN_WEIGHTS = (1.0, 0.3)
_IGNORED = -100
_NEVER_NATS = -30.0


def losses(network: Network, batch: Batch, logits: Tensor, guide: Tensor) -> tuple[Tensor, Tensor]:
    """Give CTC's loss, and those on frame labels and rivals, each summed over the batch."""
    shape = network.shape
    blank = shape.phonemes
    is_born = batch.ages >= shape.delay

    def delayed(values: Tensor) -> Tensor:
        return values.roll(shape.delay, 0)[is_born]

    units, signs = logits[is_born].tensor_split([-len(SIGNS)], dim=1)
    scores, is_unsure = units.log_softmax(1), delayed(batch.is_unsure)
    merged = torch.hstack([scores[:, :blank], scores[:, blank:].logsumexp(1, keepdim=True)])
    # The foreground drops what comes before the caller, whatever the network made of it.
    only_blank = torch.where(torch.arange(blank + 1) == blank, 0, _NEVER_NATS)
    merged = torch.where(is_unsure[:, None], only_blank, merged)
    lengths = batch.lengths - shape.delay
    padded = pad_sequence(list(torch.split(merged, lengths.tolist())))
    ctc = functional.ctc_loss(
        padded, batch.units, lengths, batch.unit_counts, blank, "none", zero_infinity=True
    )
    # CTC cannot tell its three blanks apart, so frame labels say: speech, silence or non-speech.
    kinds = torch.hstack(
        [scores[:, : blank + 1].logsumexp(1, keepdim=True), scores[:, blank + 1 :]]
    )
    wanted = (delayed(batch.labels) - blank + 1).clamp(min=0).masked_fill(is_unsure, _IGNORED)
    kind = functional.nll_loss(kinds, wanted, reduction="sum")
    guide_delay = sum(shape.frames_ahead[: network.guided_blocks])
    wanted = batch.labels.masked_fill(batch.is_unsure, _IGNORED).roll(guide_delay)
    wanted = wanted.masked_fill(batch.ages < guide_delay, _IGNORED)
    guided = functional.cross_entropy(guide, wanted, reduction="sum")
    signed = functional.binary_cross_entropy_with_logits(
        signs, delayed(batch.signs), torch.tensor(SIGN_WEIGHTS), reduction="sum"
    )
    rivalry = rival_loss(padded, lengths, ctc, batch.rivals)
    return ctc.sum(), KIND_WEIGHT * kind + GUIDE_WEIGHT * guided + signed + RIVAL_WEIGHT * rivalry
