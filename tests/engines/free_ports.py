"""Print some loopback ports that are free: python free_ports.py COUNT."""

import itertools
import socket
import sys


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True


print(*itertools.islice(filter(is_free, range(21000, 22000)), int(sys.argv[1])))
