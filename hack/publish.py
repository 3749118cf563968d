"""Builds the images for a cluster of your own, or pushes them, with Docker or else buildah."""

import argparse
import os
import re
import shutil
import subprocess

import yaml

from hack.cluster import chart, deploy, images, kind
from hack.layout import ROOT
from hack.shell import HackError, plain_errors, say, step

IMAGES = {name: image for name, image in images.OURS.items() if name != "grantry-rehearsal"}
IMAGES |= images.CODING_AGENTS
IMAGES["grantry-cuda"] = images.Image("images/cuda.Containerfile", base="grantry-sandbox")

type Build = tuple[str, dict[str, str]]  # the reference, and the build's arguments


def plan(registry: str, python: str | None) -> dict[str, Build]:
    """A tag holds a hash of the inputs, so that nodes never keep an older image under it."""
    if not re.fullmatch(r"[A-Za-z0-9.-]+(:[0-9]+)?(/[a-z0-9._-]+)*/?", registry):
        raise HackError(f"REGISTRY must be like registry.example/team, not {registry!r}.")
    version = yaml.safe_load((chart.CHART / "Chart.yaml").read_text())["appVersion"]
    builds: dict[str, Build] = {}
    for name, image in IMAGES.items():
        base = builds[image.base][0] if image.base in builds else python
        arguments = image.arguments | ({"BASE": base} if base else {})
        tag = images.content_tag(images.read_inputs(ROOT, (image.containerfile, *image.inputs)), arguments)
        builds[name] = f"{registry.rstrip('/')}/{name}:{version}-{tag}", arguments
    return builds


def _builder() -> str:
    if kind.docker_answers():
        return "docker"
    if shutil.which("buildah"):
        return "buildah"
    raise HackError("Building images needs a Docker engine or buildah.")


def _build_flags(name: str, reference: str, arguments: dict[str, str]) -> list[str]:
    return [f"--file={IMAGES[name].containerfile}", f"--tag={reference}", *images.build_flags(arguments), "."]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hack.publish", description=__doc__)
    parser.add_argument("action", choices=["build", "push"])
    parser.add_argument("registry")
    options = parser.parse_args()
    builds, builder = plan(options.registry, os.environ.get("PYTHON_IMAGE")), _builder()
    chosen = os.environ.get("IMAGES", "").split() or list(IMAGES)
    if unknown := set(chosen) - IMAGES.keys():
        raise HackError(f"IMAGES has {', '.join(sorted(unknown))}, but the images are: {' '.join(IMAGES)}.")
    references = {name: reference for name, (reference, _) in builds.items() if name in chosen}
    for name, reference in references.items():
        flags = _build_flags(name, *builds[name]) if options.action == "build" else [reference]
        with step(f"{options.action.title()}ing {reference}"):
            if subprocess.call([builder, options.action, *flags], cwd=ROOT):
                raise HackError(f"Could not {options.action} {reference}.")
    if options.action == "push":
        values = {
            key: references.pop(name) for key, name in deploy.CHART_IMAGES.items() if name in references
        }
        say(f"\nFor your values:\n\n{yaml.safe_dump({'images': values})}")
        for reference in references.values():
            say(f"For a task's environment.image: {reference}")


if __name__ == "__main__":
    with plain_errors():
        main()
