"""Installs llama.cpp and the model's weights into .tools/."""

from pathlib import Path

from hack.layout import REQUIREMENTS, TOOLS
from hack.shell import run
from hack.toolchain import install_apart, install_conda, install_once

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
SERVER = TOOLS / "llama/bin/llama-server"
WEIGHTS = TOOLS / "smollm2/model.gguf"


def install() -> None:
    script = Path(__file__).with_name("convert.py")

    def download_and_convert() -> None:
        converter = install_apart("converter", "the converter of the model's weights")
        run(converter / "bin/python", script, REPOSITORY, REVISION, WEIGHTS)

    install_conda("llama")
    inputs = [REQUIREMENTS / "converter.txt", script, Path(__file__)]
    install_once(WEIGHTS.parent, inputs, REPOSITORY, download_and_convert)
