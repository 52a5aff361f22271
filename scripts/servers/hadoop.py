"""HDFS, and YARN with two nodes that have no Python and that kill a container which passes its memory."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from servers.processes import JAVA, Server, free_port, running, without
from servers.tools import TOOLS

NODE_CORES = 2
NODE_MEGABYTES = 8192
_ANY_PORT = "127.0.0.1:0"
_HDFS = "org.apache.hadoop.hdfs.server."
_YARN = "org.apache.hadoop.yarn.server."
_LOGGING = """log4j.rootLogger=INFO,out
log4j.appender.out=org.apache.log4j.ConsoleAppender
log4j.appender.out.layout=org.apache.log4j.SimpleLayout
"""


class Yarn(NamedTuple):
    folder: Path  # with the cluster's configuration, and a folder for each node
    nodes: list[psutil.Process]
    environment: dict[str, str]  # for spark-submit
    files: Server  # its HDFS

    def shell(self, *arguments: object) -> str:
        """Run `hadoop fs`."""
        return shell(self.folder, arguments, self.environment)

    def logs(self, application: str, name: str = "stdout") -> list[Path]:
        """Return one log of each of an application's containers, the oldest container first."""
        found = self.folder.glob(f"node-*/logs/{application}/*/{name}")
        return sorted(found, key=lambda log: log.parent.name)


def _configure(file: Path, properties: Mapping[str, object]) -> None:
    entries = "".join(
        f"<property><name>{key}</name><value>{value}</value></property>"
        for key, value in properties.items()
    )
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"<configuration>{entries}</configuration>")


def _java(*folders: Path) -> list[str]:
    path = os.pathsep.join(map(str, [*folders, TOOLS / "hadoop/*"]))
    return [*JAVA, "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", path]


def shell(folder: Path, arguments: tuple[object, ...], environment: Mapping[str, str]) -> str:
    line = [*_java(folder / "conf"), "org.apache.hadoop.fs.FsShell", *map(str, arguments)]
    return subprocess.check_output(line, env=os.environ | environment, text=True)


@contextmanager
def hdfs(folder: Path, address: str = "127.0.0.1") -> Iterator[Server]:
    """Jobs run as a user who is not the superuser, and who owns only a home folder and /apps."""
    name_port, data_port = free_port(), free_port()
    url = f"hdfs://{address}:{name_port}"
    _configure(folder / "conf/core-site.xml", {"fs.defaultFS": url, "hadoop.tmp.dir": folder})
    site = {
        "dfs.replication": 1,
        "dfs.datanode.address": f"{address}:{data_port}",
        "dfs.namenode.datanode.registration.ip-hostname-check": "false",
        "dfs.namenode.http-address": _ANY_PORT,
        "dfs.datanode.http.address": _ANY_PORT,
        "dfs.datanode.ipc.address": _ANY_PORT,
    }
    _configure(folder / "conf/hdfs-site.xml", site)
    (folder / "log4j.properties").write_text(_LOGGING)
    for name in ("hdfs", "datanode", "static"):
        (folder / "webapps" / name).mkdir(parents=True)

    java = _java(folder / "conf", folder)
    name_node = [*java, f"{_HDFS}namenode.NameNode"]
    subprocess.run([*name_node, "-format"], check=True, capture_output=True)
    with (
        running(folder / "namenode.log", name_node, name_port, address=address),
        running(
            folder / "datanode.log",
            [*java, f"{_HDFS}datanode.DataNode"],
            data_port,
            address=address,
        ),
    ):
        owned = "/user/analyst", "/apps"
        shell(folder, ("-mkdir", "-p", *owned), {})
        shell(folder, ("-chown", "analyst", *owned), {})
        yield Server(
            f"{url}/user/analyst",
            {"spark.hadoop.fs.defaultFS": url},
            {"HADOOP_USER_NAME": "analyst"},
        )


@contextmanager
def yarn(folder: Path) -> Iterator[Yarn]:
    port = free_port()
    site = {
        "yarn.resourcemanager.address": f"127.0.0.1:{port}",
        **{
            f"yarn.resourcemanager.{service}.address": f"127.0.0.1:{free_port()}"
            for service in ("scheduler", "resource-tracker", "admin", "webapp")
        },
        "yarn.scheduler.include-port-in-node-name": "true",
        "yarn.scheduler.maximum-allocation-mb": NODE_MEGABYTES,
        "yarn.nm.liveness-monitor.expiry-interval-ms": 20_000,
    }
    queues = {"root.queues": "default", "root.default.capacity": 100}
    queues["maximum-am-resource-percent"] = 1
    _configure(folder / "conf/yarn-site.xml", site)
    _configure(
        folder / "conf/capacity-scheduler.xml",
        {f"yarn.scheduler.capacity.{key}": value for key, value in queues.items()},
    )
    with ExitStack() as stack:
        files = stack.enter_context(hdfs(folder))
        manager = [*_java(folder / "conf", folder), f"{_YARN}resourcemanager.ResourceManager"]
        stack.enter_context(running(folder / "resourcemanager.log", manager, port))
        nodes = [stack.enter_context(_node(folder / f"node-{n}", site)) for n in (1, 2)]
        yield Yarn(
            folder, nodes, files.environment | {"HADOOP_CONF_DIR": str(folder / "conf")}, files
        )


@contextmanager
def _node(folder: Path, site: Mapping[str, object]) -> Iterator[psutil.Process]:
    port = free_port()
    own = {
        "address": f"127.0.0.1:{port}",
        "localizer.address": _ANY_PORT,
        "webapp.address": _ANY_PORT,
        "local-dirs": folder / "local",
        "log-dirs": folder / "logs",
        "user-home-dir": "/dev/null",
        "resource.cpu-vcores": NODE_CORES,
        "resource.memory-mb": NODE_MEGABYTES,
        # This hands the limit from cgroups, which the nodes lack, to YARN's own monitor.
        "resource.memory.enforced": "false",
        "vmem-check-enabled": "false",
        "container-monitor.interval-ms": 1000,
        "disk-health-checker.enable": "false",
        "env-whitelist": "JAVA_HOME,SPARK_LOCAL_IP,PATH,LANG",
    }
    _configure(
        folder / "yarn-site.xml",
        {**site, **{f"yarn.nodemanager.{key}": value for key, value in own.items()}},
    )
    java = _java(folder, folder.parent / "conf", folder.parent)
    environment = {
        "PATH": "/usr/bin:/bin",
        "JAVA_HOME": str(Path(str(shutil.which("java"))).resolve().parents[1]),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    line = without(_pythons(), [*java, f"{_YARN}nodemanager.NodeManager"])
    with running(folder / "nodemanager.log", line, port, environment) as process:
        yield process


def _pythons() -> list[Path]:
    """Return this Python's interpreter and library, and those of the system."""
    places = Path(sys.base_prefix), Path("/usr")
    patterns = "bin/python*", "lib/python3*", "lib/libpython*"
    found = (path for place in places for pattern in patterns for path in place.glob(pattern))
    return sorted({path.resolve() for path in found})
