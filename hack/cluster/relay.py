"""A TCP relay. A socket stays in the network namespace where it was made, so this can join two of them."""

import socket
import threading
from contextlib import suppress


def _copy(source: socket.socket, sink: socket.socket) -> None:
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)  # ends the copy in the other direction too


def _join(client: socket.socket, target: tuple[str, int]) -> None:
    with client, suppress(OSError), socket.create_connection(target) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_copy, args=(server, client), daemon=True)
        answers.start()
        _copy(client, server)
        answers.join()


def start_relay(listener: socket.socket, target: tuple[str, int]) -> None:
    """Pass each connection on to the target, in the background, until the listener is shut down."""

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=_join, args=(listener.accept()[0], target), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
