"""The node's main process. Its argument is a listening socket from outside, to serve the API on."""

import asyncio
import logging
import os
import socket
import sys

from hack.cluster.node import api, daemons, isolation, volumes
from hack.cluster.node.enforcer import Enforcer
from hack.cluster.node.plan import ADMIN_KUBECONFIG, API_PORT, CONFIG, NODE_IP, NODE_NAME, READY
from hack.cluster.relay import start_relay
from hack.shell import succeeds, wait_until


async def kubectl_until_it_works(*arguments: str) -> None:
    command = ("kubectl", f"--kubeconfig={ADMIN_KUBECONFIG}", *arguments)
    await asyncio.to_thread(wait_until, lambda: succeeds(*command), f"kubectl {' '.join(arguments)}")


async def serve() -> None:
    async with api.connect() as session, asyncio.TaskGroup() as tasks:
        for program, flags in daemons.CONTROL_PLANE.items():
            tasks.create_task(daemons.keep_running(program, flags))
        await kubectl_until_it_works("get", "--raw", "/readyz")
        tasks.create_task(Enforcer(session).run())
        tasks.create_task(volumes.keep_stocked(session))
        for program, flags in daemons.API_CLIENTS.items():
            tasks.create_task(daemons.keep_running(program, flags))
        await kubectl_until_it_works("apply", "--filename", str(CONFIG / "addons.yaml"))
        await kubectl_until_it_works("wait", "--for=condition=Ready", f"node/{NODE_NAME}")
        await kubectl_until_it_works("get", "serviceaccount", "default")
        READY.touch()


def main() -> None:
    if os.getpid() != 2:  # the first child of the init of a new PID namespace
        sys.exit("This is started by `make up`, in namespaces of its own.")
    logging.basicConfig(format="%(asctime)s %(message)s")
    listener = socket.socket(fileno=int(sys.argv[1]))
    isolation.isolate_files()
    isolation.isolate_network()
    daemons.configure()
    start_relay(listener, (NODE_IP, API_PORT))
    asyncio.run(serve())


if __name__ == "__main__":
    main()
