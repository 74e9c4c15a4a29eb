"""Runs commands of lsdbs in forks of one process, which has imported it once for all of them.

A fork has its own streams, folder and variables, and exits as any process does.
"""

import atexit
import gc
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module

_COMMANDS = "makedb", "search", "distance", "msa", "align", "epistasis", "export", "info"
_LONGEST_REQUEST = 1 << 18


def run(words, env, timeout):
    """Returns the exit status, the standard output and the standard error."""
    server, (readers, writers) = _server(), zip(os.pipe(), os.pipe(), strict=True)
    request = json.dumps([words, env, os.path.realpath("."), timeout]).encode()
    socket.send_fds(server, [request], writers)
    for descriptor in writers:
        os.close(descriptor)
    with ThreadPoolExecutor() as threads:
        output, errors = threads.map(_read, readers)
    return int(server.recv(16)), output, errors


def _read(descriptor):
    with os.fdopen(descriptor, encoding="utf-8", errors="surrogateescape") as stream:
        return stream.read()


@cache
def _server():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        # Python sets its streams up for pipes, which is what the forks get.
        process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            cwd="/",
        )
    atexit.register(lambda: (ours.close(), process.communicate()))
    return ours


def _become_a_command(requests):
    """Returns in each fork. The server itself exits when the tests have."""
    while True:
        request, streams, *_ = socket.recv_fds(requests, _LONGEST_REQUEST, 2)
        if not request:
            sys.exit()
        if not (child := os.fork()):
            break
        for descriptor in streams:
            os.close(descriptor)
        requests.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    requests.close()
    for number, descriptor in enumerate(streams, 1):
        os.dup2(descriptor, number)
        os.close(descriptor)
    sys.argv[1:], env, folder, timeout = json.loads(request)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    signal.alarm(timeout)


if __name__ == "__main__":
    for name in *(f"lsdbs.cli.{command}" for command in _COMMANDS), "lsdbs.results.hdf5":
        import_module(name)
    gc.freeze()
    _become_a_command(socket.socket(fileno=int(sys.argv[1])))
    import_module("lsdbs.cli").main()
