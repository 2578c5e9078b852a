"""node_exporter and Prometheus, on ports of 127.0.0.1 that are the test's own."""

import http.client
import json
import re
import socket
import subprocess
from urllib.parse import urlencode

from harness import wait_until
from harness.metrics import Metrics


def checked(text):
    """The metrics, once promtool has accepted them."""
    verdict = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True, check=False
    )
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
    return Metrics(text)


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def start_node_exporter(run, folder):
    """Gives its port. It gets the listening socket, as from systemd."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        start = f'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&{listener.fileno()}'
        flags = ["--collector.disable-defaults", "--collector.textfile", "--web.systemd-socket"]
        flags += [f"--collector.textfile.directory={folder}", "--web.disable-exporter-metrics"]
        command = ["bash", "-c", start, "-", "prometheus-node-exporter", *flags]
        run.bare(command, pass_fds=[listener.fileno()], background=True)
        return listener.getsockname()[1]


class Prometheus:
    """Scrapes one port five times a second."""

    def __init__(self, run, target_port):
        job = {"job_name": "node", "static_configs": [{"targets": [f"127.0.0.1:{target_port}"]}]}
        config = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
        (run.path / "prometheus.yml").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        flags += ["--web.listen-address=127.0.0.1:0", "--scrape.discovery-reload-interval=100ms"]
        server = run.bare(["prometheus", *flags], background=True)

        def is_ready():
            assert server.popen.poll() is None, server.stderr
            return "ready to receive web requests" in server.stderr and re.search(
                r'"Listening on" address=127\.0\.0\.1:(\d+)', server.stderr
            )

        self.port = int(wait_until(is_ready, "Prometheus")[1])

    def query(self, expression):
        """(labels, value) for each series of an instant vector."""
        answer = json.loads(get(self.port, "/api/v1/query?" + urlencode({"query": expression})))
        assert answer["status"] == "success", answer
        return [(each["metric"], float(each["value"][1])) for each in answer["data"]["result"]]

    def value(self, expression):
        return next((value for _, value in self.query(expression)), None)
