"""Move a model's float weights part of the way back to those that it was trained from."""

import argparse
from pathlib import Path

from offhook_tools.model import FLOAT_FILE
from offhook_tools.training.trainer import load_network, save_network

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in {"trained": Path, "first": Path, "kept_share": float, "out": Path}.items():
        parser.add_argument(name, type=kind)
    given = parser.parse_args()
    network = load_network(given.trained / FLOAT_FILE)
    weights = network.state_dict()
    for name, first in load_network(given.first / FLOAT_FILE).state_dict().items():
        if first.is_floating_point() and not name.startswith(("cue_stem", "signs")):
            weights[name].lerp_(first, 1 - given.kept_share)
    save_network(network, given.out / FLOAT_FILE)
