"""Run one call on the local cluster, and print what came of it."""

from hack.cluster.kubectl import kubectl
from hack.demo import stage
from hack.layout import ROOT
from hack.shell import plain_errors

FOLDER = ROOT / "examples/demo"


def main() -> None:
    with stage.staged("python -m hack.demo", __doc__, FOLDER / "city.yaml") as (namespace, model):
        stage.apply_in(namespace, kubectl("kustomize", FOLDER), model)
        seen = stage.follow(namespace, "thrift")
        stage.print_outcome(seen)
        stage.show(namespace, "ledger")  # fails unless it balances
    stage.check(seen)


if __name__ == "__main__":
    with plain_errors():
        main()
