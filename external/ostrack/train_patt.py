"""Added by PATT: train its actor with OSTrack's sampler and trainer. For several GPUs, start this with torchrun."""

import argparse
import logging
import sys
from pathlib import Path


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from patt_plugin import require_patt, restore_torch_six

    require_patt()
    from patt.cli.options import add_lmdb_option, add_network_options
    from patt.utils.errors import InputError, RunError

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", required=True, help="a file in experiments/patt, one of PATT's names, or a path")
    parser.add_argument("--save_dir", help="default: $PATT_SAVE_DIR, or save_dir in lib/test/evaluation/local.py")
    parser.add_argument("--init", type=Path, metavar="WEIGHTS", help="start a new run from this file's weights")
    add_lmdb_option(parser)
    parser.add_argument("--use_wandb", type=int, choices=(0, 1), default=0, help="also log to Weights & Biases")
    add_network_options(parser)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")

    restore_torch_six()
    from patt_plugin.run import train

    try:
        train(args)
    except (InputError, RunError) as error:
        print(f"train_patt: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
