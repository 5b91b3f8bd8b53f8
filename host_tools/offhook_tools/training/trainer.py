"""The training loop, with its schedule and checkpoints."""

import io
import time
from collections.abc import Callable
from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader

from offhook_tools.files import write_whole
from offhook_tools.training.batches import Batches
from offhook_tools.training.losses import losses
from offhook_tools.training.muon import Muon
from offhook_tools.training.network import Network, Shape

MATRIX_RATE, OTHER_RATE = 0.012, 0.004
WEIGHT_DECAY = 0.03
WARM_UP_STEPS = 100
DECAY_SHARE = 0.8  # the rate falls in a line to zero over this much of the run
CHECKPOINT_SECONDS = 60


def save_network(network: Network, path: Path, **more: Any) -> None:
    saved = io.BytesIO()
    torch.save({"shape": asdict(network.shape), "weights": network.state_dict(), **more}, saved)
    write_whole(path, saved.getvalue())


def load_network(path: Path) -> Network:
    """A network from before the cues and signs gets new ones."""
    saved = torch.load(path, "cpu")
    network = Network(Shape(**saved["shape"]))
    network.load_state_dict(network.state_dict() | saved["weights"])
    return network.eval()


def train(
    network: Network,
    batches: Batches,
    steps: int,
    checkpoint: Path,
    report: Callable[[int, float], None],
    pace: float = 1.0,
    workers: int = 1,
    teacher: Network | None = None,
) -> None:
    """Train to step `steps`, from `checkpoint` if it exists. `pace` scales the learning rates."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device).train()
    if teacher:
        teacher.to(device).requires_grad_(False)
    optimisers = _optimisers(network)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        network.load_state_dict(saved["weights"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done = saved["step"]
    # The default collation would walk through thousands of rivals, to change nothing.
    loader = DataLoader(
        batches,
        None,
        sampler=range(done, steps),
        num_workers=workers,
        collate_fn=copy,
        prefetch_factor=8 if workers else None,
        # A fork server's workers would outlive a run that is killed.
        multiprocessing_context="spawn" if workers else None,
    )
    narrow = torch.autocast(device, torch.bfloat16, _has_bfloat16(device))
    saved_at = time.monotonic()
    for step, batch in enumerate(loader, done + 1):
        inputs = [one.to(device) for one in (batch.features, batch.cues, batch.ages)]
        with narrow:
            outputs = [*network(*inputs), *(teacher(*inputs)[:1] if teacher else ())]
        ctc, other_losses = losses(network, batch, *(one.cpu() for one in outputs))
        network.zero_grad()
        ((ctc + other_losses) / batches.frames).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        share = min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (steps * DECAY_SHARE))
        for optimiser, rate in zip(optimisers, (MATRIX_RATE, OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace * share
            with narrow:
                optimiser.step()
        report(step, ctc.item() / max(len(batch.units), 1))
        if step == steps or time.monotonic() > saved_at + CHECKPOINT_SECONDS:
            states = [optimiser.state_dict() for optimiser in optimisers]
            save_network(network, checkpoint, step=step, optimisers=states)
            saved_at = time.monotonic()
    network.cpu().eval()


def _optimisers(network: Network) -> list[torch.optim.Optimizer]:
    inner = (one for one in network.blocks.modules() if isinstance(one, torch.nn.Linear))
    matrices = [network.stem.weight, *(layer.weight for layer in inner)]
    others = [one for one in network.parameters() if one not in set(matrices)]
    return [
        Muon(matrices, MATRIX_RATE, WEIGHT_DECAY),
        torch.optim.AdamW(others, OTHER_RATE, (0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def _has_bfloat16(device: str) -> bool:
    """In hardware: emulated, it is slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(
        torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16", "bf16")
    )
