"""`patt train`."""

import argparse
import logging
import multiprocessing
import os

from ..utils.errors import InputError
from .options import add_lmdb_option, add_network_options, positive_int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--script", required=True, help="the tracker to train: patt or ostrack")
    parser.add_argument("--config", required=True, help="a config's name or a YAML path, then any +overlay")
    parser.add_argument("--init", metavar="WEIGHTS", help="start a new run from this file's weights, or from `starter`")
    parser.add_argument("--accept_changed_data", action="store_true", help="resume although a dataset has changed")
    add_network_options(parser)
    add_lmdb_option(parser)
    parser.add_argument("--use_wandb", type=int, choices=(0, 1), default=0, help="also log to Weights & Biases")
    group = parser.add_argument_group("several processes (or start this command with torchrun)")
    group.add_argument("--mode", choices=("single", "multiple", "multi_node"), help="default: as --nproc_per_node asks")
    group.add_argument("--nproc_per_node", type=positive_int, help="processes on this machine (default: one per GPU)")
    group.add_argument("--world-size", type=positive_int, help="multi_node: the number of machines")
    group.add_argument("--rank", type=int, help="multi_node: this machine's number, from 0")
    group.add_argument("--ip", default="127.0.0.1", help="multi_node: the address of machine 0")
    group.add_argument("--port", type=positive_int, default=20000, help="multi_node: a free port on machine 0")


def _torchrun_options(args: argparse.Namespace) -> list[str] | None:
    """None for one process."""
    mode = args.mode or ("multiple" if (args.nproc_per_node or 1) > 1 else "single")  # OSTrack needs no --mode for it
    if mode != "multi_node" and (args.world_size or 1, args.rank or 0) != (1, 0):
        raise InputError("--world-size and --rank need --mode multi_node.")
    if mode == "single":
        if (args.nproc_per_node or 1) > 1:
            raise InputError("--nproc_per_node needs --mode multiple or multi_node.")
        return None
    processes = f"--nproc-per-node={args.nproc_per_node or 'auto'}"
    if mode == "multiple":
        return [processes, "--standalone", "--local-addr=127.0.0.1"]
    if args.world_size is None or args.rank not in range(args.world_size):
        raise InputError("--mode multi_node needs --world-size N and a --rank from 0 to N - 1.")
    nodes = [f"--nnodes={args.world_size}", f"--node-rank={args.rank}"]
    return [processes, *nodes, f"--master-addr={args.ip}", f"--master-port={args.port}"]


def run(args: argparse.Namespace) -> None:
    from ..config.loader import load_config, run_name
    from ..config.paths import init_weights

    cfg = load_config(args.script, args.config, args.overrides)
    init = init_weights(args.init)
    if init and not init.is_file():
        raise InputError(f"--init: no weights file at {init}.")
    if "LOCAL_RANK" not in os.environ and (options := _torchrun_options(args)):
        from ..train.launch import launch

        return launch(args.argv, options)

    from ..train.run import train
    from ..train.world import join_world

    # Python 3.14's default. A scheduler's SIGTERM would end the fork server, and so the loader, before the run saves.
    if multiprocessing.get_start_method() == "forkserver":
        multiprocessing.set_start_method("fork", force=True)
    with join_world(args.device) as world:
        if not world.is_main:
            logging.getLogger(__name__.partition(".")[0]).setLevel(logging.WARNING)
        train(
            args.script,
            run_name(args.config),
            cfg,
            world,
            init=init,
            use_lmdb=bool(args.use_lmdb),
            use_wandb=bool(args.use_wandb),
            accept_changed_data=args.accept_changed_data,
        )
