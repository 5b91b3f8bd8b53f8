"""What the network is trained to get right."""

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from offhook_tools.model.cues import SIGNS
from offhook_tools.training.batches import Batch
from offhook_tools.training.network import GAP_UNITS, Network
from offhook_tools.training.rivals import rival_loss

GUIDE_WEIGHT, KIND_WEIGHT, RIVAL_WEIGHT = 0.2, 0.3, 3.0
SIGN_WEIGHTS = (1.0, 0.3)
TEACHER_WEIGHT, SOFTENING, ABLE_RATIO = 8.0, 2.0, 1.35
_IGNORED = -100
_NEVER_NATS = -30.0


def losses(
    network: Network, batch: Batch, logits: Tensor, guide: Tensor, taught: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Give CTC's loss and all the others, summed over the batch. `taught` is a teacher's logits."""
    shape = network.shape
    blank = shape.phonemes
    is_born = batch.ages >= shape.delay

    def delayed(values: Tensor) -> Tensor:
        return values.roll(shape.delay, 0)[is_born]

    units, signs = logits[is_born].tensor_split([-len(SIGNS)], dim=1)
    scores, is_unsure = units.log_softmax(1), delayed(batch.is_unsure)
    lengths = batch.lengths - shape.delay
    padded, ctc = _ctc(scores, is_unsure, lengths, batch)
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
    others = KIND_WEIGHT * kind + GUIDE_WEIGHT * guided + signed + RIVAL_WEIGHT * rivalry
    if taught is not None:
        taught = taught[is_born, : -len(SIGNS)]
        # A teacher is followed only where the caller is alone, and it hears them about as well.
        is_able = _ctc(taught.log_softmax(1), is_unsure, lengths, batch)[1] < ABLE_RATIO * ctc + 1
        is_followed = (is_able & ~batch.has_talker).repeat_interleave(lengths)
        ours, theirs = ((one[is_followed] / SOFTENING).log_softmax(1) for one in (units, taught))
        gap = functional.kl_div(ours, theirs, reduction="sum", log_target=True)
        others = others + TEACHER_WEIGHT * gap
    return ctc.sum(), others


def _ctc(scores: Tensor, is_unsure: Tensor, lengths: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Give the scores as CTC takes them, and each example's loss."""
    blank = scores.shape[1] - len(GAP_UNITS)
    merged = torch.hstack([scores[:, :blank], scores[:, blank:].logsumexp(1, keepdim=True)])
    # The foreground drops what comes before the caller, whatever the network made of it.
    only_blank = torch.where(torch.arange(blank + 1) == blank, 0, _NEVER_NATS)
    merged = torch.where(is_unsure[:, None], only_blank, merged)
    padded = pad_sequence(list(torch.split(merged, lengths.tolist())))
    return padded, functional.ctc_loss(
        padded, batch.units, lengths, batch.unit_counts, blank, "none", zero_infinity=True
    )
