"""Installs llama.cpp and the model's weights into .tools/."""

from pathlib import Path

from hack.layout import REQUIREMENTS, TOOLS
from hack.shell import run
from hack.toolchain import UV, install_conda, install_once

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
SERVER = TOOLS / "llama/bin/llama-server"
WEIGHTS = TOOLS / "smollm2/model.gguf"


def install() -> None:
    pins = REQUIREMENTS / "converter.txt"
    script = Path(__file__).with_name("convert.py")
    converter = WEIGHTS.parent / "converter"

    def download_and_convert() -> None:
        run(UV, "venv", "--clear", "--python", TOOLS / "base/bin/python", converter)
        run(UV, "pip", "install", "--python", converter, "-r", pins)
        run(converter / "bin/python", script, REPOSITORY, REVISION, WEIGHTS)

    install_conda("llama")
    install_once(WEIGHTS.parent, [pins, script, Path(__file__)], REPOSITORY, download_and_convert)
