"""What the agent container and the sandbox's server say to each other, one connection a command.

The client sends a REQUEST. The server streams OUTPUT, then sends EXIT.
A client that shuts its side stops the command.
"""

import struct

PORT = 9177
HEADER = struct.Struct("!cI")  # the kind of frame, and the length of what follows
REQUEST, OUTPUT, EXIT = b"r", b"o", b"x"
JOB_LOG = "~/jobs/{}.log"


def frame(kind: bytes, payload: bytes) -> bytes:
    return HEADER.pack(kind, len(payload)) + payload
