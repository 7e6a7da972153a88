"""Start and stop a two-node SolrCloud on loopback, for tests and trials. It has no authentication.

    python scripts/solr_cluster.py start          # prints the variables that the tests read
    python scripts/solr_cluster.py stop
    python scripts/solr_cluster.py run -- pytest  # start, run a command with those variables, stop

Solr comes from conda-forge, through micromamba. `start` starts only the nodes that are not running.
"""

import argparse
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

HOST = "127.0.0.1"
NODES = (1, 2)  # the first embeds ZooKeeper, on its own port plus 1000
START_SECONDS, STOP_SECONDS = 300, 20
HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bothways-solr"
JAVA_OPTIONS = (
    "-Dzookeeper.admin.enableServer=false -Dsolr.metrics.otlpExporterEnabled=false -Djava.net.preferIPv4Stack=true "
    "-DzkClientTimeout=15000"
)
SOLR_VARIABLES = {
    "SOLR_HOST_BIND": HOST,
    "SOLR_ZOOKEEPER_EMBEDDED_HOST": HOST,
    "STOP_PORT": "-1",
    "ENABLE_REMOTE_JMX_OPTS": "false",
    "OTEL_SDK_DISABLED": "true",
    "SOLR_UI_ENABLED": "false",
    "SOLR_ULIMIT_CHECKS": "false",
    "SOLR_LOG_LEVEL": "WARN",
    "SOLR_REQUESTLOG_ENABLED": "false",
}


class Cluster:
    def __init__(self, env: Path, data: Path, port: int, heap: str) -> None:
        self.env, self.data, self.heap = env.resolve(), data.resolve(), heap
        self.ports = {node: port + node - 1 for node in NODES}

    def variables(self) -> dict[str, str]:
        nodes = ",".join(f"{HOST}:{port}" for port in self.ports.values())
        return {
            "BOTHWAYS_TEST_SOLR": f"http://{nodes}/solr",
            "BOTHWAYS_SOLR_ENV": str(self.env),
            "BOTHWAYS_SOLR_DATA": str(self.data),
            "BOTHWAYS_SOLR_PORT": str(self.ports[1]),
        }

    def pid(self, node: int) -> int | None:
        """None unless the recorded process is still this node: its number may have gone to another."""
        record = self._folder(node) / "pid"
        if not record.exists():
            return None
        listed = subprocess.run(["ps", "-ww", "-o", "args=", "-p", record.read_text()], capture_output=True, text=True)
        return int(record.read_text()) if str(self._folder(node) / "home") in listed.stdout else None

    def start(self) -> None:
        if not (self.env / "bin" / "solr").exists():
            self._install()
        for node in NODES:
            self._await(node, None if self.pid(node) else self._launch(node))

    def stop(self) -> None:
        for node in reversed(NODES):
            for ending in (signal.SIGTERM, signal.SIGKILL):  # a node that is recovering can ignore the first
                if pid := self.pid(node):
                    with suppress(ProcessLookupError):
                        os.kill(pid, ending)
                deadline = time.monotonic() + STOP_SECONDS
                while self.pid(node) and time.monotonic() < deadline:
                    time.sleep(0.3)

    def _folder(self, node: int) -> Path:
        return self.data / f"node{node}"

    def _install(self) -> None:
        if not shutil.which("micromamba"):
            sys.exit("Installing Solr needs micromamba. Or pass --env, a conda environment that has apache-solr")
        packages = ["-c", "conda-forge", "apache-solr=10", "openjdk>=21"]
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", self.env, *packages], check=True, stdout=sys.stderr)

    def _launch(self, node: int) -> subprocess.Popen[bytes]:
        folder, keeper = self._folder(node), self.ports[1] + 1000
        for port in [self.ports[node]] + [keeper] * (node == 1):
            try:
                socket.create_server((HOST, port)).close()
            except OSError:
                sys.exit(f"Port {port} is in use. Choose another with --port")
        (folder / "home").mkdir(parents=True, exist_ok=True)
        command = [self.env / "bin" / "solr", "start", "--foreground", "--force", "--host", HOST, "-m", self.heap]
        command += ["-p", str(self.ports[node]), "--solr-home", folder / "home"]
        command += ["-z", f"{HOST}:{keeper}"] * (node != 1)
        variables = {name: value for name, value in os.environ.items() if name != "ZK_HOST"} | SOLR_VARIABLES
        variables |= {
            "SOLR_JAVA_HOME": str(self.env / "lib" / "jvm"),
            "SOLR_PID_DIR": str(folder),
            "SOLR_LOGS_DIR": str(folder / "logs"),
            "SOLR_OPTS": f"{JAVA_OPTIONS} {os.environ.get('SOLR_OPTS', '')}",
        }
        with (folder / "console.log").open("wb") as log:
            process = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        (folder / "pid").write_text(str(process.pid))  # in the foreground, the script becomes the JVM
        return process

    def _await(self, node: int, process: subprocess.Popen[bytes] | None) -> None:
        address, deadline = f"{HOST}:{self.ports[node]}", time.monotonic() + START_SECONDS
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{address}/solr/admin/collections?action=CLUSTERSTATUS"
        while time.monotonic() < deadline and (process is None or process.poll() is None):
            with suppress(OSError), direct.open(url, timeout=10) as reply:
                if f"{address}_solr" in json.load(reply)["cluster"]["live_nodes"]:
                    return
            time.sleep(1)
        sys.exit(f"Node {node} did not start. See {self._folder(node) / 'console.log'}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, kind, default, meaning in (
        ("env", Path, HOME / "env", "where Solr is, or will be, installed"),
        ("data", Path, HOME / "data", "where the nodes keep their files"),
        ("port", int, 18983, "of the first node; the second has the next"),
        ("heap", str, "1g", "of each node"),
    ):
        variable = f"BOTHWAYS_SOLR_{name.upper()}"
        parser.add_argument(
            f"--{name}", type=kind, default=os.environ.get(variable) or default, help=f"{meaning} (or ${variable})"
        )
    parser.add_argument("action", choices=("start", "stop", "run"))
    parser.add_argument("command", nargs="*", help="for run, after --")
    arguments = parser.parse_intermixed_args()
    if bool(arguments.command) != (arguments.action == "run"):
        parser.error("run takes a command, and start and stop take none")
    cluster = Cluster(arguments.env, arguments.data, arguments.port, arguments.heap)
    if arguments.action == "stop":
        cluster.stop()
    elif arguments.action == "start":
        cluster.start()
        print("export", *(f"{name}={shlex.quote(value)}" for name, value in cluster.variables().items()))
    else:
        was_running = any(map(cluster.pid, NODES))
        try:
            cluster.start()
            return subprocess.run(arguments.command, env=os.environ | cluster.variables()).returncode
        finally:
            if not was_running:
                cluster.stop()
    return 0


if __name__ == "__main__":
    sys.exit(main())
