import socket
import threading

import pytest

from grantry.pod.gate import wait_until_confined
from grantry.pod.program import PodError


@pytest.fixture
def ports():
    """The gateway's and the canary's: bound, but answering only after `listen()`."""
    with socket.socket() as gateway, socket.socket() as canary:
        for port in (gateway, canary):
            port.bind(("127.0.0.1", 0))
        yield gateway, canary


def failure(gateway, canary):
    with pytest.raises(PodError) as caught:
        wait_until_confined(gateway.getsockname(), canary.getsockname(), 0.1, 0.1)
    return caught.value.exit_code, str(caught.value)


def test_a_canary_that_keeps_answering_means_no_enforcement(ports):
    for port in ports:
        port.listen()
    code, message = failure(*ports)
    assert code == 80 and "NetworkPolicy is not enforced" in message


def test_silence_from_both_proves_nothing(ports):
    code, message = failure(*ports)
    assert code == 82 and "gateway did not answer" in message


def test_a_policy_that_arrives_late_is_waited_for(ports):
    gateway, canary = ports
    for port in ports:
        port.listen()
    addresses = gateway.getsockname(), canary.getsockname()
    threading.Timer(0.1, canary.close).start()
    wait_until_confined(*addresses)
    assert canary.fileno() == -1
