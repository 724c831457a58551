"""A server that fails in the middle of a run."""

# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, allow-any-generics

import contextlib
import socket
import threading


@contextlib.contextmanager
def relay_that_fails(port, how, after):
    """Gives a port that passes traffic to `port` until the bytes `after` go by. Then it `dies`, or `hangs`."""
    failed, sockets = threading.Event(), [socket.create_server(("127.0.0.1", 0))]

    def close_all():
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and not failed.is_set():
                if after in data:
                    failed.set()
                sink.sendall(data)
                if failed.is_set() and how == "dies":
                    close_all()

    def accept():
        with contextlib.suppress(OSError):
            while True:
                client = sockets[0].accept()[0]
                server = socket.create_connection(("127.0.0.1", int(port)))
                sockets.extend([client, server])
                for ends in [(client, server), (server, client)]:
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    yield sockets[0].getsockname()[1]
    close_all()
    assert failed.is_set()
