"""A section's results."""

from dataclasses import dataclass, field


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    met: bool = True

    def add(self, *cells: str, target: str = "", met: bool = True) -> None:
        """The last column is the target's."""
        self.rows.append([*cells, f"{target}: {'met' if met else '**missed**'}" if target else ""])
        self.met &= met

    def markdown(self) -> str:
        rows = [self.columns, ["---"] * len(self.columns), *self.rows]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)
