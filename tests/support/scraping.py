"""Reads a live pool's metrics."""

import json
import socket

from prometheus_client.parser import text_string_to_metric_families


def address(pool):
    host, _, port = json.loads((pool.dir / "metrics.json").read_text())[0]["targets"][0].rpartition(
        ":"
    )
    return host, int(port)


def exchange(pool, request):
    with socket.create_connection(address(pool), timeout=60) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read()


def get(pool, token=None):
    """The status and the body. By default it shows the pool's own token."""
    if token is None:
        token = (pool.dir / "private/metrics.token").read_text()
    header = f"Authorization: Bearer {token}\r\n" if token else ""
    reply = exchange(pool, f"GET /metrics HTTP/1.1\r\nHost: here\r\n{header}\r\n".encode())
    head, _, body = reply.decode().partition("\r\n\r\n")
    return int(head.split()[1]), body


class Scrape:
    def __init__(self, pool):
        status, self.text = get(pool)
        assert status == 200, self.text
        families = text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]

    def __repr__(self):
        return "; ".join(line for line in self.text.splitlines() if line.startswith("kuntur_dae"))

    def by(self, label, name, **labels):
        """The sums of the samples that have these labels."""
        sums = {}
        for sample in self.samples:
            if sample.name == f"kuntur_{name}" and labels.items() <= sample.labels.items():
                key = sample.labels.get(label)
                sums[key] = sums.get(key, 0) + sample.value
        return sums

    def __call__(self, name, **labels):
        return self.by(None, name, **labels).get(None)
