"""LiteLLM's proxy at its fastest: one worker, one key, and no database, budget or log."""

import json
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from hack.bench.processes import Server, serving
from hack.bench.stand_ins import MODEL
from hack.layout import REQUIREMENTS, TOOLS
from hack.toolchain import install_apart

KEY = "sk-bench-4f9d2c7a1e6b8035"
_HOME, _PINS = TOOLS / "litellm", REQUIREMENTS / "litellm.txt"


def version() -> str:
    return next(line for line in _PINS.read_text().split() if line.startswith("litellm==")).partition("==")[2]


def install() -> None:
    install_apart("litellm", "LiteLLM", "--compile-bytecode")


def proxy(folder: Path, upstream: str) -> AbstractAsyncContextManager[Server]:
    parameters = {"model": f"openai/{MODEL}", "api_base": f"{upstream}/v1", "api_key": "upstream-key"}
    settings = {
        "model_list": [{"model_name": MODEL, "litellm_params": parameters}],
        "general_settings": {"master_key": KEY},
        "litellm_settings": {"telemetry": False},
    }
    (folder / "litellm.yaml").write_text(json.dumps(settings))
    env = {
        "HOME": str(folder),
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_LOG": "ERROR",
        "LITELLM_MODE": "PRODUCTION",
    }
    return serving(folder, _HOME / "bin/litellm", "--config=litellm.yaml", "--host=127.0.0.1", env=env)
