"""A task's folder, as an author makes it."""

import yaml

from tests.support.city import task


def task_folder(folder, files=None, **spec):
    """`files` maps paths in the folder to their text."""
    usual = {"task.yaml": yaml.safe_dump(task(folder.name, **spec))}
    for path, text in (usual | (files or {})).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return folder
