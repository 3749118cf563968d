"""A round is one city: a deck of faults, the checks after each, and then all work must end."""

import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from grantry.manifests.names import HOME
from hack.shell import say
from tests.faults import injuries, restores
from tests.faults.campaign import Campaign, require
from tests.faults.database import Database
from tests.faults.servers import Servers
from tests.faults.witnesses import PodWatch, Provider
from tests.support.city import statement
from tests.support.cluster import Cluster

_PREFIX = "faults"
_TRIES = 10  # of a fault that hits nothing


def _in_award(component, committed):
    return partial(injuries.kill_in_award, component=component, committed=committed)


def _deleting(*kinds):
    return partial(injuries.delete_behind_the_controller, kinds=kinds)


# Each with how often a deck holds it.
FAULTS = {
    "kill the controller": (4, injuries.kill_controller),
    "kill a gateway": (5, injuries.kill_gateway),
    "kill the proxy": (4, injuries.kill_proxy),
    "kill PostgreSQL": (4, injuries.kill_postgresql),
    "kill the controller inside an award": (1, _in_award("controller", committed=False)),
    "kill the controller between an award's Grants": (1, _in_award("controller", committed=True)),
    "kill PostgreSQL inside an award": (1, _in_award("postgresql", committed=False)),
    "kill PostgreSQL between an award's Grants": (1, _in_award("postgresql", committed=True)),
    "restart the API server": (1, injuries.restart_api_server),
    "expire the watches": (1, injuries.expire_watches),
    "delete a run or its Job behind the controller": (2, _deleting("ResearchRun", "Job")),
    "delete a grant or call behind the controller": (2, _deleting("Grant", "Call")),
    "delete the city or lab behind the controller": (1, _deleting("City", "Lab")),
    "evict a pod": (5, injuries.evict),
    "fill a workspace": (2, injuries.fill_workspace),
    "delete a grant's namespace": (2, injuries.delete_namespace),
    "hang the provider": (3, partial(injuries.upset_provider, mood="hang")),
    "rate-limit the provider": (3, partial(injuries.upset_provider, mood="limit")),
    "cut the provider's answers": (4, partial(injuries.upset_provider, mood="cut")),
    "restore a backup": (1, restores.restore_backup),
    "put in an older database, and then the later one": (1, restores.older_database_replaced),
    "put in an older database, and acknowledge the loss": (1, restores.older_database_acknowledged),
}


def decks(random, count):
    """Shuffled, with `count` faults in all."""
    whole = [name for name, (often, _) in FAULTS.items() for _ in range(often)]
    return [random.sample(whole, min(len(whole), count - dealt)) for dealt in range(0, count, len(whole))]


@dataclass
class Bench:
    cluster: Cluster
    watch: PodWatch
    database: Database
    provider: Provider
    servers: Servers

    def mend(self):
        """Undoes whatever an interrupted run has left. All other faults heal by themselves."""
        self.servers.await_api_server()
        self.servers.serving("postgresql")
        if self.database.is_replaced:
            self.database.put_back()
            self.servers.restart_all()
        self.database.let_in_servers()
        self.servers.start_controller()

    def clear(self):
        """Earlier cities must not spend on the provider's tally."""

        def left():
            found = (each["metadata"] for each in self.cluster.list("namespaces"))
            return [
                each["name"] for each in found if each["labels"].get(HOME, each["name"]).startswith(_PREFIX)
            ]

        if earlier := left():
            self.cluster.kubectl("delete", "namespace", *earlier, "--ignore-not-found", "--wait=false")
            self.cluster.eventually(lambda: not left(), "the namespaces of earlier rounds to go")
        self.provider.forget()


@contextmanager
def bench_on(cluster):
    with PodWatch().watching() as watch:
        bench = Bench(cluster, watch, Database(cluster), Provider(cluster), Servers(cluster, watch))
        bench.mend()
        try:
            yield bench
        finally:
            bench.mend()


def _inject(campaign, name):
    """Until it hits something. Every try is followed by the checks."""
    for _ in range(_TRIES):
        campaign.top_up()
        campaign.at_work()
        time.sleep(campaign.random.uniform(0, 0.5))
        hit = FAULTS[name][1](campaign)
        say(f"{time.strftime('%H:%M:%S')}  {name}: {hit or 'hit nothing, and does not count'}")
        campaign.check()
        if hit:
            return
    require([f"'{name}' hit nothing in {_TRIES} tries"])


def play(bench, random, deck, model_budget=4000):
    """Returns how much there was to check."""
    bench.clear()
    with bench.cluster.new_namespace(_PREFIX) as namespace:
        campaign = Campaign(bench.cluster.within(namespace), bench, random, model_budget)
        campaign.top_up()
        campaign.at_work()
        restores.take_older_backup(campaign)
        for name in deck:
            _inject(campaign, name)
        seen = campaign.finish()
        statement(campaign.kube)
    return Counter(
        {
            "runs": sum(account.kind == "run" for account in seen.books.accounts),
            "pods": len(seen.pods),
            "model calls": len(seen.bills),
            "of them charged as estimates": sum(each.kind == "estimated" for each in seen.books.charges),
            "recorded commands": seen.books.commands.total(),
            "recorded refusals": seen.books.refusals.total(),
        }
    )
