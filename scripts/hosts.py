"""A standalone cluster on hosts that share no disk, in network namespaces. It needs root.

    python scripts/hosts.py [--rate 1gbit] [--delay MS] [--cut SECONDS] CORPUS.parquet [TRAIN FLAGS]

It trains on HDFS, checks the model against one made with no Spark, and prints the bytes and the time of
a round. The second host's link has the delay, and is cut after the first checkpoint. A delay needs
vde-switch and vde-wirefilter, and a cut needs nftables.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow.parquet as pq
from cluster import ENVIRONMENT, SPARK_HOME, kill_tree
from servers import hadoop
from servers.processes import running, without

DRIVER = "10.77.0.1"
MASTER = f"spark://{DRIVER}:7077"
_ISOLATED = "LDASPARK_HOSTS"


class Host(NamedTuple):
    name: str  # of its end of the link, in the driver's namespace
    address: str
    holder: psutil.Process  # of its network namespace

    def enter(self, *line: object) -> list[str]:
        return ["nsenter", "--target", str(self.holder.pid), "--net", *map(str, line)]


def run(line: str, host: Host | None = None) -> None:
    subprocess.run(host.enter("sh", "-ec", line) if host else ["sh", "-ec", line], check=True)


def start(stack: ExitStack, line: list[object], log: Path, **variables: str) -> psutil.Process:
    output = stack.enter_context(log.open("w"))
    environment = os.environ | ENVIRONMENT | variables
    process = psutil.Popen(list(map(str, line)), stdout=output, stderr=output, env=environment)
    stack.callback(kill_tree, process)
    return process


def add_host(stack: ExitStack, folder: Path, number: int, rate: str | None, delay: int) -> Host:
    holder = start(stack, ["unshare", "--net", "sleep", "infinity"], folder / "holder.log")
    while holder.name() != "sleep":
        time.sleep(0.05)
    host = Host(f"host{number}", f"10.77.0.{number + 1}", holder)
    run(f"ip link add {host.name} up type veth peer name eth0 netns {holder.pid}")
    run(f"ip link set lo up; ip address add {host.address}/24 dev eth0; ip link set eth0 up", host)
    if delay:
        _delay(stack, folder, host, delay)
    else:
        run(f"ip link set {host.name} master lan")
    for device, where in [(host.name, None), ("eth0", host)] if rate else []:
        run(f"tc qdisc add dev {device} root tbf rate {rate} burst 256kb latency 50ms", where)
    return host


def _delay(stack: ExitStack, folder: Path, host: Host, milliseconds: int) -> None:
    """Pass a host's frames through wirefilter, which needs no netem in the kernel."""
    run("ip link add side up type bridge; ip tuntap add near mode tap; ip tuntap add far mode tap")
    run(f"ip link set {host.name} master side; ip link set near up master side")
    run("ip link set far up master lan")
    switch = f"sleep infinity | vde_switch --hub --tap near --sock {folder}/switch"
    start(stack, ["sh", "-c", switch], folder / "switch.log")
    while not (folder / "switch/ctl").exists():
        time.sleep(0.05)
    wire = f"sleep infinity | wirefilter -v {folder}/switch:tap://far -d {milliseconds}"
    start(stack, ["sh", "-c", wire], folder / "wire.log")


@contextmanager
def hosts(folder: Path, rate: str | None, delay: int) -> Iterator[list[Host]]:
    """Start a master beside the driver, and a worker of one core on each of two hosts."""
    run(f"ip link set lo up; ip link add lan up type bridge; ip address add {DRIVER}/24 dev lan")
    spark_class = SPARK_HOME / "bin/spark-class"
    with ExitStack() as stack:
        master = [spark_class, "org.apache.spark.deploy.master.Master", "--host", DRIVER]
        variables = os.environ | ENVIRONMENT | {"SPARK_LOCAL_IP": DRIVER}
        stack.enter_context(running(folder / "master.log", master, 7077, variables, DRIVER))
        found = [add_host(stack, folder, number, rate, delay * (number == 2)) for number in (1, 2)]
        for host in found:
            worker = [spark_class, "org.apache.spark.deploy.worker.Worker", MASTER, "--cores", 1]
            worker += ["--memory", "4g", "--work-dir", "/tmp/work"]
            # Each has a /tmp of its own, and cannot see the driver's folder or HDFS's blocks.
            line = host.enter(*without(sorted({folder.parent, Path("/tmp")}, reverse=True), worker))
            start(
                stack, line, folder / f"{host.name}.log", SPARK_LOCAL_IP=host.address, TMPDIR="/tmp"
            )
        yield found


def cut(host: Host, seconds: float) -> None:
    chains = (
        f"chain {way} {{ type filter hook {way} priority 0; policy drop; iif lo accept; oif lo accept; }}\n"
        for way in ("input", "output")
    )
    subprocess.run(
        host.enter("nft", "-f", "-"),
        input=f"table inet cut {{\n{''.join(chains)}}}\n",
        text=True,
        check=True,
    )
    time.sleep(seconds)
    run("nft delete table inet cut", host)


def traffic(machines: list[Host]) -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(counters[host.name].bytes_sent + counters[host.name].bytes_recv for host in machines)


def train(options: argparse.Namespace, flags: list[str], folder: Path) -> dict[str, object]:
    with (
        hosts(folder, options.rate, options.delay) as machines,
        hadoop.hdfs(folder, DRIVER) as files,
    ):
        hadoop.shell(folder, ("-put", options.corpus, "corpus.parquet"), files.environment)
        properties = files.properties | {
            "spark.pyspark.python": sys.executable,
            "spark.executor.memory": "3g",
            "spark.driver.memory": "3g",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
        }
        line = [SPARK_HOME / "bin/spark-submit", "--master", MASTER]
        line += [f"--conf={key}={value}" for key, value in properties.items()]
        line += [Path(__file__).parents[1] / "jobs/train.py", "--input", "corpus.parquet"]
        line += ["--output", "model", "--verbose", *flags]
        variables = os.environ | files.environment | {"SPARK_LOCAL_IP": DRIVER}
        began = time.monotonic()
        job = subprocess.Popen(
            line, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        said = []
        totals = []
        for text in job.stdout:
            said.append(text)
            if text.startswith("Round"):
                totals.append(traffic(machines))
            if options.cut and "Checkpoint after" in text:
                cut(machines[1], options.cut)
                options.cut = 0
        if job.wait():
            sys.exit("".join(said[-40:]))
        seconds = time.monotonic() - began
        hadoop.shell(folder, ("-get", "model", folder / "model"), files.environment)
    rounds = pq.read_table(folder / "model/trace")["seconds"].to_pylist()
    return {
        "job_seconds": round(seconds, 1),
        "round_seconds": round(statistics.median(rounds), 3),
        "round_bytes": statistics.median(after - before for before, after in pairwise(totals)),
        "recoveries": "".join(said).count("Recovering from"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rate")
    parser.add_argument("--delay", type=int, default=0)
    parser.add_argument("--cut", type=float, default=0)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not os.environ.get(_ISOLATED):  # so that no link or rule touches the machine's own network
        os.execvpe("unshare", ["unshare", "--net", *sys.orig_argv], os.environ | {_ISOLATED: "1"})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        found = train(options, options.flags, folder)
        alone = [
            sys.executable,
            "-m",
            "ldaspark",
            "train",
            "--master",
            "none",
            "--input",
            options.corpus,
        ]
        subprocess.run(
            [*alone, "--output", folder / "alone", *options.flags], check=True, capture_output=True
        )
        ours, expected = (
            json.loads((folder / name / "manifest.json").read_text())["checksums"]
            for name in ("model", "alone")
        )
    print(json.dumps(found | {"same_model": ours == expected}))
    sys.exit(ours != expected)


if __name__ == "__main__":
    main()
