"""Cuts this process and its children off from every network but a loopback of their own."""

import fcntl
import os
import socket
import struct
from pathlib import Path

from grantry.configuration import allow_many_sockets
from hack.shell import HackError

_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP


def enter_private_network() -> None:
    user, group = os.geteuid(), os.getegid()
    try:
        os.unshare(os.CLONE_NEWNET | (os.CLONE_NEWUSER if user else 0))
        if user:
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        with socket.socket() as control:
            fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    except OSError as error:
        raise HackError(f"The benchmark needs a network namespace, and could not make one: {error}") from None
    allow_many_sockets()
