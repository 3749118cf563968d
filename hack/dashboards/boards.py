"""What each dashboard shows."""

from grantry.controller.metrics import families as the
from grantry.controller.metrics.families import Family
from hack.dashboards.panels import DOLLARS, Rows, as_json, bars, figure, graph

RATE = "[$__rate_interval]"


def _chosen(family: Family, *matchers: str) -> str:
    return f"""{family.name}{{{", ".join(('namespace=~"$namespace"', 'city=~"$city"', *matchers))}}}"""


def _sum(by: str, series: str) -> str:
    return f"sum by ({by}) ({series})" if by else f"sum({series})"


def now(family: Family, by: str = "", *matchers: str) -> str:
    """The inner max keeps two pods of the controller, around a restart, from being added together."""
    return _sum(by, f"max by ({', '.join(family.labels)}) ({_chosen(family, *matchers)})")


def rate(family: Family, by: str = "", *matchers: str, window: str = RATE) -> str:
    return _sum(by, f"rate({_chosen(family, *matchers)}{window})")


def _in_range(family: Family, by: str) -> str:
    """The last figure of what has ended, too."""
    return f"max by (namespace, {by}) (max_over_time({_chosen(family)}[$__range]))"


def _quantile(share: float, histogram: str, by: str) -> str:
    return f"histogram_quantile({share}, sum by (le, {by}) (rate({histogram}_bucket{RATE})))"


def _events(counter: str, by: str) -> str:
    return _sum(by, f"rate({counter}{RATE})")


def _budgets() -> Rows:
    paid_at_once = 'purpose!~"compute|checks|adjustments"'
    models, pods = f"3600 * {rate(the.SPENT, '', paid_at_once, window='[15m]')}", now(the.POD_PRICE)
    left = f"{now(the.AVAILABLE)} + {now(the.RESERVED)} - {now(the.UNBILLED)}"
    parts = {"Spent": now(the.SPENT), "Reserved": now(the.RESERVED), "Available": now(the.AVAILABLE)}
    lab, call, grant = "namespace, lab", "namespace, call", "namespace, grant"
    return {
        "The pool": [
            figure("Pool", the.POOL.meaning, DOLLARS, now(the.POOL)),
            figure("Available", the.AVAILABLE.meaning, DOLLARS, parts["Available"]),
            figure("Reserved", the.RESERVED.meaning, DOLLARS, parts["Reserved"]),
            figure("Spent", "A pod is billed when it ends.", DOLLARS, parts["Spent"]),
            figure(
                "Burn, an hour", "Running pods, and 15 minutes of model calls.", DOLLARS, f"{models} + {pods}"
            ),
            figure(
                "Lasts",
                "At this burn.",
                "dtdurations",
                f"3600 * clamp_min({left}, 0) / ({models} + {pods} > 0)",
            ),
        ],
        "Over time": [
            graph("Credit", "The three add up to the pool.", DOLLARS, parts, stacked=True),
            graph("Burn", "Dollars an hour.", DOLLARS, {"Model calls": models, "Pods": pods}, stacked=True),
        ],
        "Where it went": [
            bars("Spent by purpose", the.SPENT.meaning, DOLLARS, "{{purpose}}", now(the.SPENT, "purpose")),
            bars(
                "Spent by city",
                "In all.",
                DOLLARS,
                "{{namespace}}/{{city}}",
                now(the.SPENT, "namespace, city"),
            ),
            bars("Spent by model", "In all.", DOLLARS, "{{model}}", now(the.MODEL_SPENT, "model")),
        ],
        "Labs": [
            bars("Spent by lab", the.LAB_SPENT.meaning, DOLLARS, "{{lab}}", now(the.LAB_SPENT, lab)),
            graph(
                "Reserved by lab", the.LAB_RESERVED.meaning, DOLLARS, {"{{lab}}": now(the.LAB_RESERVED, lab)}
            ),
        ],
        "Calls": [
            bars(
                "Spent by call",
                "Calls live in this range.",
                DOLLARS,
                "{{call}}",
                _in_range(the.CALL_SPENT, "call"),
            ),
            graph(
                "Reserved by call",
                the.CALL_RESERVED.meaning,
                DOLLARS,
                {"{{call}}": now(the.CALL_RESERVED, call)},
            ),
        ],
        "Grants": [
            bars(
                "Spent by grant",
                "Grants live in this range.",
                DOLLARS,
                "{{grant}}",
                _in_range(the.GRANT_SPENT, "grant"),
            ),
            graph(
                "Budget used",
                "The 15 grants that are nearest to their budgets.",
                "percentunit",
                {"{{grant}}": f"topk(15, {now(the.GRANT_SPENT, grant)} / {now(the.GRANT_BUDGET, grant)})"},
            ),
        ],
    }


def _research() -> Rows:
    doubted = now(the.VERDICTS, "", 'verdict!="PASS"', 'ruling="None"')
    live_runs = now(the.RUNS, "phase", 'phase!~"Completed|Failed"')
    return {
        "Now": [
            figure("Live calls", "Not yet completed.", "short", now(the.CALLS, "", 'phase!="Completed"')),
            figure("Running", "Runs whose agent is at work.", "short", now(the.RUNS, "", 'phase="Running"')),
            figure(
                "Completed", "Runs graded and inspected.", "short", now(the.RUNS, "", 'phase="Completed"')
            ),
            figure("Papers", "Of cleared runs.", "short", now(the.PAPERS)),
            figure("To rule on", "Runs that did not pass inspection.", "short", doubted, bad=True),
            figure("Blocked URLs", the.BLOCKED.meaning, "short", now(the.BLOCKED)),
        ],
        "Work": [
            graph("Live runs", the.RUNS.meaning, "short", {"{{phase}}": live_runs}, stacked=True),
            graph("Calls", the.CALLS.meaning, "short", {"{{phase}}": now(the.CALLS, "phase")}, stacked=True),
            bars("Answers", the.ANSWERS.meaning, "short", "{{outcome}}", now(the.ANSWERS, "outcome")),
        ],
        "Results": [
            graph(
                "Best score",
                the.BEST_SCORE.meaning,
                "none",
                {"{{task}}": f"max by (namespace, task) ({_chosen(the.BEST_SCORE)})"},
            ),
            bars("Verdicts", "The inspector's.", "short", "{{verdict}}", now(the.VERDICTS, "verdict")),
            bars("Outcomes", the.PAPERS.meaning, "short", "{{outcome}}", now(the.PAPERS, "outcome")),
        ],
        "Models": [
            graph(
                "Tokens a second",
                the.TOKENS.meaning,
                "short",
                {"{{type}}": rate(the.TOKENS, "type")},
                stacked=True,
            ),
            bars("Tokens by model", "In all.", "short", "{{model}}", now(the.TOKENS, "model")),
        ],
        "GPUs": [
            graph(
                "GPUs held",
                the.GPUS.meaning,
                "short",
                {"{{city}}": now(the.GPUS, "namespace, city")},
                stacked=True,
            ),
            bars(
                "GPU hours",
                the.GPU_SECONDS.meaning,
                "short",
                "{{city}}",
                f"{now(the.GPU_SECONDS, 'namespace, city')} / 3600",
            ),
            graph(
                "GPU utilisation",
                "The 15 grants that use theirs least.",
                "percentunit",
                {"{{grant}}": f"bottomk(15, {now(the.GPU_UTILIZATION, 'namespace, grant')})"},
            ),
        ],
    }


def _operations() -> Rows:
    calls, reconciles = "grantry_gateway_call_seconds", "grantry_reconcile_seconds"

    def of_servers(series: str) -> str:
        """Only Grantry's own processes, in a Prometheus that may have many."""
        ours = '{__name__=~"grantry_(ledger_up|gateway_open_holds|egress_requests_total)"}'
        return _sum("job", f"{series} and on (job) {ours}")

    return {
        "Health": [
            figure(
                "Ledger unreachable",
                "1 without PostgreSQL.",
                "short",
                f"1 - max({the.LEDGER_UP.name})",
                bad=True,
            ),
            figure("Ledger faults", the.LEDGER_FAULTS.meaning, "short", now(the.LEDGER_FAULTS), bad=True),
            figure("Frozen cities", the.LEDGER_BEHIND.meaning, "short", now(the.LEDGER_BEHIND), bad=True),
            figure(
                "Failed runs",
                "By the platform's or the task's fault.",
                "short",
                now(the.RUNS, "", 'phase="Failed"'),
            ),
        ],
        "Gateway, for all cities": [
            graph(
                "Model calls",
                "Free: the provider failed. Estimated: it reported no usage.",
                "reqps",
                {"{{model}} {{outcome}}": _events(f"{calls}_count", "model, outcome")},
            ),
            graph(
                "Model latency",
                "To the end of the answer, the provider's time included.",
                "s",
                {
                    "{{model}} median": _quantile(0.5, calls, "model"),
                    "{{model}} 95%": _quantile(0.95, calls, "model"),
                },
            ),
            graph(
                "Refusals",
                "By error code.",
                "reqps",
                {"{{code}}": _events("grantry_gateway_refusals_total", "code")},
            ),
            graph(
                "Under way",
                "Requests that hold credit, and those that wait for it or for a turn.",
                "short",
                {
                    "holding": "sum(grantry_gateway_open_holds)",
                    "{{reason}}": "sum by (reason) (grantry_gateway_waiting_requests)",
                },
            ),
        ],
        "Controller": [
            graph(
                "Reconcile time",
                "The 95th percentile.",
                "s",
                {"{{kind}}": _quantile(0.95, reconciles, "kind")},
            ),
            graph(
                "Reconcile errors",
                "Each is tried again.",
                "ops",
                {"{{kind}}": _events("grantry_reconcile_errors_total", "kind")},
            ),
            graph(
                "Waiting",
                the.OBJECTS.meaning,
                "short",
                {"{{kind}}: {{reason}}": now(the.OBJECTS, "kind, reason", 'state!="Ready"')},
            ),
        ],
        "Proxy and processes": [
            graph(
                "Egress",
                "By decision.",
                "reqps",
                {"{{decision}}": _events("grantry_egress_requests_total", "decision")},
            ),
            graph(
                "CPU", "Cores.", "short", {"{{job}}": of_servers(f"rate(process_cpu_seconds_total{RATE})")}
            ),
            graph("Memory", "Resident.", "bytes", {"{{job}}": of_servers("process_resident_memory_bytes")}),
        ],
    }


def dashboards() -> dict[str, str]:
    boards = {"budgets": _budgets(), "research": _research(), "operations": _operations()}
    return {name: as_json(name, rows) for name, rows in boards.items()}
