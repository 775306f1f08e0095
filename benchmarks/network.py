"""The network namespace in which the timed benchmarks run: sites on a non-loopback address, and no route out.

Googol treats loopback hosts specially, so a site on 127.0.0.1 would not time the path that an intranet's crawl takes.
"""

import os
import shlex
import sys

from benchmarks.processes import program

SITE_ADDRESS = "10.77.0.1"
_OUTER_NAMESPACE = "BENCHMARK_OUTER_NAMESPACE"


def enter_namespace() -> None:
    """Starts this program again inside a new namespace, unless it is there already. Call it before any other work."""
    if sys.platform != "linux":
        raise SystemExit("This benchmark needs Linux, for its network namespace.")
    current = os.readlink("/proc/self/ns/net")
    if os.environ.get(_OUTER_NAMESPACE, current) != current:
        return
    unshare = program("unshare", "Install it with 'apt-get install util-linux'.")
    ip = shlex.quote(program("ip", "Install it with 'apt-get install iproute2'."))
    # The user keeps their own id, since OpenSearch refuses to run as root.
    as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
    script = f'{ip} link set lo up && {ip} address add {SITE_ADDRESS}/32 dev lo && exec "$@"'
    command = [unshare, "--net", *as_user, "sh", "-c", script, "sh", sys.executable, *sys.orig_argv[1:]]
    os.execve(unshare, command, os.environ | {_OUTER_NAMESPACE: current})
