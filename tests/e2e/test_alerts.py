"""Each alert fires when it should, and only then, according to promtool."""

import json

import yaml

from tests.support.cluster import phase
from tests.support.prometheus import ALERTS, prometheus_pod

CITY = {"namespace": "home", "city": "harbour"}


def series(name, values, **labels):
    """`values` is in promtool's notation, one a minute. A number stays the same for three hours."""
    text = ", ".join(f'{key}="{value}"' for key, value in (CITY | {"pod": "first"} | labels).items())
    return {
        "series": f"grantry_{name}{{{text}}}",
        "values": values if isinstance(values, str) else f"{values}x180",
    }


def city(pool=100, available=50, reserved=40, unbilled=0, pods=0, spent=10):
    figures = {"pool": pool, "available": available, "reserved": reserved, "unbilled": unbilled}
    return [
        *(series(f"city_{name}_dollars", values) for name, values in figures.items()),
        series("city_pods_dollars_per_hour", pods),
        series("city_spent_dollars_total", spent, purpose="research"),
    ]


def call(reason="Awarded", state="Reconciling", spent=3):
    return [
        series("call_state", 1, call="thrift", state=state, reason=reason),
        series("call_spent_dollars", spent, call="thrift"),
    ]


def idle(values, **labels):
    return series("grant_idle_gpus", values, grant="warm-up", **labels)


def verdicts(verdict="SUSPICIOUS", ruling="None", count="0x9 1x170"):
    return [series("verdicts", count, verdict=verdict, ruling=ruling)]


# By alert: what is the case, the series, and the minute from which it fires, or None if it never does.
CASES = {
    "GrantryPoolRunningOut": [
        ("under a tenth is left", city(available=5, reserved=4), 15),
        ("running pods have used what is reserved", city(available=0, reserved=90, unbilled=85), 15),
        ("pods burn the rest within six hours", city(pods=20), 16),
        ("model calls do", city(spent="10+60x180"), 16),
        ("it is all reserved, and burns slowly", city(available=0, reserved=90, pods=1), None),
        (
            "a long pod is billed",
            [*city(), series("city_spent_dollars_total", "0x9 60x170", purpose="compute")],
            None,
        ),
        ("the mayor has stopped the city", city(pool=0, available=-10, reserved=0), None),
    ],
    "GrantryOvercommitted": [
        ("the pool is below what is spent", city(pool=5, available=-5, reserved=0), 5),
        ("work does not stop at pool 0", city(pool=0, available=-50), 5),
        ("it lasts only until pods have stopped", city(available="-5x2 0x177"), None),
        ("the mayor has stopped the city", city(pool=0, available=-10, reserved=0), None),
    ],
    "GrantryIdleGpu": [
        ("it stays idle", [idle(1)], 30),
        ("the controller restarts meanwhile", [idle("1x19 stale"), idle("_x20 1x160", pod="second")], 30),
        ("it works every twenty minutes", [idle("1x18 0 " * 9)], None),
    ],
    "GrantryCallStalled": [
        ("it needs a person", call("BadAnswer", "Stalled"), 10),
        ("it is only busy", call(), None),
    ],
    "GrantryCallIdle": [
        ("it never opens", [*city(), call("InsufficientCredit")[0]], 60),
        ("its runs get no node", [*city(), *call()], 60),
        ("its run is long", [*call(), series("call_pods", 1, call="thrift")], None),
        ("its judges are at work", call("Reviewing", spent="3+1x180"), None),
        ("it waits for proposals", call("AwaitingAnswers"), None),
        ("its city is suspended", [*call(), series("objects", 1, kind="City", reason="Suspended")], None),
        ("its pool is 0", [*city(pool=0), *call()], None),
    ],
    "GrantrySuspiciousVerdict": [
        ("nobody has ruled", verdicts(), 10),
        ("the mayor has", [*verdicts(count=0), *verdicts(ruling="Reject")], None),
        ("runs pass", verdicts("PASS"), None),
    ],
    "GrantryLedgerMismatch": [
        ("the audit finds a fault", [series("ledger_faults", "0x9 2x170"), series("ledger_behind", 0)], 10),
        (
            "an old database is restored",
            [series("ledger_faults", 0), series("ledger_behind", "0x9 1x170")],
            10,
        ),
        ("all is well", [series("ledger_faults", 0), series("ledger_behind", 0)], None),
    ],
    "GrantryDown": [
        ("PostgreSQL is away", [series("ledger_up", "1x9 0x170")], 20),
        ("the controller is", [series("ledger_up", "1x9 stale")], 20),
        ("either restarts", [series("ledger_up", "1x9 0x3 1x166")], None),
    ],
}


def promtool_test(alert, title, inputs, minute):
    firing = f'ALERTS{{alertname="{alert}", alertstate="firing"}}'

    def expect(expression, at, count):
        samples = [{"labels": "{}", "value": count}] if count else []
        return {"expr": f"count({expression})", "eval_time": f"{at}m", "exp_samples": samples}

    checks = [expect(f"max_over_time({firing}[3h])", 180 if minute is None else minute - 1, 0)]
    checks += [] if minute is None else [expect(firing, minute, 1)]
    return {"name": f"{alert}: {title}", "interval": "1m", "input_series": inputs, "promql_expr_test": checks}


def test_each_alert_fires_when_it_should_and_only_then(kube):
    [group] = yaml.safe_load(ALERTS)["groups"]
    assert CASES.keys() == {rule["alert"] for rule in group["rules"] if "alert" in rule}
    tests = [promtool_test(alert, *case) for alert, cases in CASES.items() for case in cases]
    files = {"alerts.yaml": ALERTS, "tests.yaml": json.dumps({"rule_files": ["alerts.yaml"], "tests": tests})}
    script = "promtool check rules alerts.yaml && promtool test rules tests.yaml"
    kube.apply(*prometheus_pod("promtool", files, "sh", "-c", script))
    ended = kube.wait("pod", "promtool", lambda found: phase(found) in ("Succeeded", "Failed"))
    assert phase(ended) == "Succeeded", kube.logs("promtool")
