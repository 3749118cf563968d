"""The runner's command line."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path

from . import wire
from .clock import pod_age
from .edit import edit
from .processes import shell
from .server import serve
from .step import step


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="runner")
    modes = parser.add_subparsers(dest="mode", required=True)
    modes.add_parser("edit", help="use the file tool that standard input describes")
    serving = modes.add_parser("serve", help="run the commands that the agent container sends")
    serving.add_argument("--port", type=int, default=wire.PORT)
    serving.add_argument("--gpus", action="store_true", help="measure the GPUs during each command")
    one = modes.add_parser("step", help="run one command")
    one.add_argument("--name", required=True, help="what a failure's message calls it")
    one.add_argument("--seconds", type=float, required=True)
    one.add_argument("--by", type=float, help="also end this many seconds after the gate started")
    one.add_argument("--folder", default=os.environ.get("WORKSPACE", "."))
    one.add_argument("--shell", action="store_true", help="the one argument is a shell script")
    one.add_argument("--report", type=Path, help="write the outcome here, and exit 0 whatever it is")
    one.add_argument("argv", nargs=argparse.REMAINDER, help="--, then the command")
    return parser


def main() -> None:
    options = _parser().parse_args()
    if options.mode == "edit":
        sys.exit(edit())
    if options.mode == "serve":
        serve(options.port, options.gpus)
    argv = options.argv[1:] if options.argv[0] == "--" else options.argv
    seconds = options.seconds
    if options.by is not None:
        seconds = min(seconds, options.by - pod_age(Path(sys.argv[0]).parent))
    sys.exit(
        step(options.name, shell(*argv) if options.shell else argv, options.folder, seconds, options.report)
    )
