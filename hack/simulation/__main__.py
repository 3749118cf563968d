"""`make simulate`: prints how credit concentrates under three reviews, and draws it for the docs."""

import io

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from grantry.api.review import Review
from hack.layout import ROOT
from hack.simulation.city import CALLS, INVESTIGATORS, History, gini, live

PICTURE = ROOT / "docs/images/concentration.png"
SEEDS = range(10)
REVIEWS = {
    "Hidden reputation": Review(),
    "Visible, band 1": Review(reputation="Visible", lottery_band=1),
    "Visible, band 20": Review(reputation="Visible", lottery_band=20),
}
COLOURS = ("#0072b2", "#d55e00", "#009e73")


def draw(cities: dict[str, list[History]]) -> Figure:
    figure = Figure(figsize=(9, 3.7), layout="constrained")
    figure.suptitle(
        f"Simulation: {INVESTIGATORS} investigators, {CALLS} calls; mean and range of {len(SEEDS)} seeds"
    )
    over_time, at_end = figure.subplots(1, 2)
    for (name, histories), colour in zip(cities.items(), COLOURS, strict=True):
        ginis = np.array([[gini(won) for won in each.won] for each in histories])
        richest_first = np.array([[0, *sorted(each.won[-1], reverse=True)] for each in histories])
        shares = 100 * richest_first.cumsum(axis=1) / richest_first.sum(axis=1, keepdims=True)
        for axes, x, y in (
            (over_time, np.arange(CALLS) + 1, ginis),
            (at_end, np.linspace(0, 100, INVESTIGATORS + 1), shares),
        ):
            axes.plot(x, y.mean(axis=0), color=colour, label=name)
            axes.fill_between(x, y.min(axis=0), y.max(axis=0), color=colour, alpha=0.15, linewidth=0)
    at_end.plot((0, 100), (0, 100), color="grey", linestyle=":", label="Equal shares")
    over_time.set(xlabel="Calls", ylabel="Gini coefficient of credit won", xlim=(0, CALLS), ylim=(0, 1))
    at_end.set(
        xlabel="Investigators, best funded first (%)", ylabel="Credit won (%)", xlim=(0, 100), ylim=(0, 101)
    )
    at_end.legend(frameon=False, loc="lower right")
    for axes in (over_time, at_end):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def figures(history: History) -> tuple[float, ...]:
    won = sorted(history.won[-1], reverse=True)
    top_tenth = sum(won[: len(won) // 10])
    return gini(won), top_tenth / sum(won), won.count(0) / len(won), history.gains / sum(won)


def main() -> None:
    cities = {name: [live(review, seed) for seed in SEEDS] for name, review in REVIEWS.items()}
    print("| Review | Gini | Top tenth's credit | Never funded | Grants that found a gain |")
    print("|---|---|---|---|---|")
    for name, histories in cities.items():
        inequality, *fractions = np.mean([figures(each) for each in histories], axis=0)
        print(f"| {name} | {inequality:.2f} | {' | '.join(f'{each:.0%}' for each in fractions)} |")
    draw(cities).savefig(drawn := io.BytesIO(), dpi=100)
    Image.open(drawn).quantize(128).save(PICTURE, optimize=True)  # a quarter of the size
    print(f"\nA simulation, and no measurement of real agents. Drawn in {PICTURE.relative_to(ROOT)}.")


main()
