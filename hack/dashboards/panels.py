"""The kinds of panel, and the frame that every dashboard has."""

import json
from collections.abc import Sequence
from string import ascii_uppercase

from grafana_foundation_sdk.builders import bargauge, common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as models

type Panel = stat.Panel | timeseries.Panel | bargauge.Panel
type Rows = dict[str, Sequence[Panel]]

DOLLARS = "currencyUSD"
_SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
_GRID_WIDTH = 24


def _query(expression: str, legend: str = "", number: int = 0) -> prometheus.Dataquery:
    query = prometheus.Dataquery().datasource(_SOURCE).ref_id(ascii_uppercase[number])
    return query.expr(expression).legend_format(legend)


def _latest() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def _colour(name: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(models.FieldColorModeId.FIXED).fixed_color(name)


def figure(title: str, about: str, unit: str, expression: str, *, bad: bool = False) -> stat.Panel:
    """One number, as it is now. If `bad`, it is red from 1 up."""
    panel = stat.Panel().title(title).description(about).unit(unit).height(4).reduce_options(_latest())
    panel.graph_mode(options.BigValueGraphMode.NONE).with_target(_query(expression).instant())
    steps = [models.Threshold(color="text"), *[models.Threshold(value=1, color="red")] * bad]
    return panel.thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))


def bars(title: str, about: str, unit: str, legend: str, expression: str) -> bargauge.Panel:
    """A ranking, as it is now."""
    panel = bargauge.Panel().title(title).description(about).unit(unit).height(8).min(0)
    panel.orientation(options.VizOrientation.HORIZONTAL).display_mode(options.BarGaugeDisplayMode.BASIC)
    ranking = _query(f"sort_desc(topk(15, {expression}))", legend).instant()
    return panel.color_scheme(_colour("blue")).reduce_options(_latest()).with_target(ranking)


def graph(
    title: str, about: str, unit: str, lines: dict[str, str], *, stacked: bool = False
) -> timeseries.Panel:
    """`lines` has an expression for each legend."""
    panel = timeseries.Panel().title(title).description(about).unit(unit).height(8).axis_soft_min(0)
    panel.legend(common.VizLegendOptions().show_legend(True).display_mode(options.LegendDisplayMode.LIST))
    if stacked:
        panel.stacking(common.StackingConfig().mode(options.StackingMode.NORMAL)).fill_opacity(40)
    for number, (legend, expression) in enumerate(lines.items()):
        panel.with_target(_query(expression, legend, number).range())
    return panel


def _choice(label: str, series: str) -> dashboard.QueryVariable:
    variable = dashboard.QueryVariable(label).label(label.title()).datasource(_SOURCE)
    variable.query(f"label_values({series}, {label})").refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
    variable.sort(models.VariableSort.ALPHABETICAL_ASC).multi(True).include_all(True).all_value(".*")
    return variable.current(models.VariableOption(text="All", value="$__all"))


def as_json(name: str, rows: Rows) -> str:
    """The panels of a row share its width."""
    board = dashboard.Dashboard(f"Grantry / {name.title()}").uid(f"grantry-{name}").tags(["grantry"])
    board.time("now-24h", "now").refresh("1m").tooltip(models.DashboardCursorSync.CROSSHAIR)
    siblings = dashboard.DashboardLink("Grantry").type(models.DashboardLinkType.DASHBOARDS).tags(["grantry"])
    board.link(siblings.include_vars(True).keep_time(True))
    board.with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
    board.with_variable(_choice("namespace", "grantry_city_pool_dollars"))
    board.with_variable(_choice("city", 'grantry_city_pool_dollars{namespace=~"$namespace"}'))
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title))
        for panel in panels:
            board.with_panel(panel.datasource(_SOURCE).span(_GRID_WIDTH // len(panels)))
    built = json.loads(JSONEncoder().encode(board.build()))
    for number, each in enumerate(built["panels"], 1):
        each["id"] = number
    return json.dumps(built, indent=1) + "\n"
