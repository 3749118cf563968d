"""Drafts a task folder from a paper, with the author's own model. It needs the `draft` extra."""

import asyncio
import re
from dataclasses import dataclass, field
from pathlib import Path

import openai
import pypdf
from pydantic import BaseModel

from grantry.cli.documents import read_text
from grantry.cli.errors import PluginError
from grantry.cli.verbs.task import cards
from grantry.cli.verbs.task.cards import Card, Statement
from grantry.cli.verbs.task.folders import leaks, read_folder, write_manifest
from grantry.llm.prompts import templates
from grantry.llm.structured import BadAnswerError, ask

MAX_PDF_BYTES = 100 * 2**20
MAX_PAPER_CHARACTERS = 400_000
_OUTPUT_TOKENS = 16_000
_REVIEW = """A model's draft, for a person to review against the paper and card.json. To finish it:
1. Check every baseline and reference, and that the description does not give the method away.
2. Put the paper's code, without its method, in starter/.
3. Write grader/grade.py, so that its JSON has each metric at its `path`.
4. Add the authors' pages and other copies of the paper to network.block, and set network.searchBefore.
5. Run `kubectl grantry task check` on this folder."""

_prompts = templates(__package__)


@dataclass
class Draft:
    paper: str
    folder: str | None = None
    objections: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    error: str | None = None


def _pdf_text(file: Path) -> str:
    if file.stat().st_size > MAX_PDF_BYTES:
        raise PluginError(f"{file} is larger than {MAX_PDF_BYTES // 2**20} MiB.")
    text = ""
    try:
        for page in pypdf.PdfReader(file).pages:
            if len(text := text + page.extract_text() + "\n") > MAX_PAPER_CHARACTERS:
                break
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise PluginError(f"{file} cannot be read as a PDF: {error}") from None
    return text.encode(errors="replace").decode()


def read_paper(file: Path) -> str:
    text = (_pdf_text(file) if file.suffix.lower() == ".pdf" else read_text(file)).strip()
    if not text:
        raise PluginError(f"{file} holds no text. A scan needs OCR first.")
    if len(text) > MAX_PAPER_CHARACTERS:
        raise PluginError(f"{file} has more than {MAX_PAPER_CHARACTERS:,} characters. Cut its appendices.")
    return text


@dataclass(frozen=True)
class Drafter:
    model: str
    parent: Path
    gpu_memory: float
    hours: float

    def _ask[Shape: BaseModel](self, shape: type[Shape], template: str, material: object) -> Shape:
        async def asking() -> Shape:
            prompt = _prompts.get_template(template).render(material=material)
            async with openai.AsyncOpenAI() as client:
                return await ask(
                    client,
                    self.model,
                    [{"role": "user", "content": prompt}],
                    shape,
                    max_tokens=_OUTPUT_TOKENS,
                )

        try:
            return asyncio.run(asking())
        except (openai.OpenAIError, BadAnswerError) as error:
            raise PluginError(f"The model {self.model} gave no usable answer: {error}") from None

    def _write(self, file: Path) -> Draft:
        name = re.sub(r"[^a-z0-9]+", "-", file.stem.lower())[:50].strip("-") or "task"
        if (folder := self.parent / name).exists():
            raise PluginError(f"{folder} exists already. Remove it, or choose another folder.")
        paper = read_paper(file)
        card = self._ask(Card, "card.md.j2", paper)
        if objections := cards.objections(card, self.gpu_memory, self.hours):
            return Draft(str(file), objections=objections)
        description = self._ask(Statement, "description.md.j2", cards.public_part(card)).description
        spec = {
            "description": description,
            "hint": card.method,
            "grader": {"command": ["python3", "grade.py"]},
            "subtasks": cards.subtasks(card),
            "network": {"block": cards.block_list(card, paper)},
        }
        folder.mkdir(parents=True)
        (folder / "card.json").write_text(card.model_dump_json(indent=2), encoding="utf-8")
        write_manifest(folder, _REVIEW, spec)
        doubts = [*cards.doubts(card, paper, description), *leaks(read_folder(folder))]
        return Draft(str(file), str(folder), doubts=doubts)

    def draft(self, file: Path) -> Draft:
        """One paper's failure does not stop the others."""
        try:
            return self._write(file)
        except PluginError as error:
            return Draft(str(file), error=error.message)
