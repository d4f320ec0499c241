"""Real PostgreSQL, Redis and S3 servers on loopback. Each is a context manager that keeps its data across restarts."""

import json
import os
import pwd
import random
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.needs import lacking
from tests.support.service import wait_for

HOST = "127.0.0.1"


def program(*names):
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
    return lacking(f"needs {' or '.join(names)} on the PATH")


def free_ports(count):
    """Below the ports that clients are given, so that none is taken while its server is down."""
    found = set()
    while len(found) < count:
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port := random.SystemRandom().randrange(15_000, 32_000)))
            found.add(port)
    return list(found)


class Server:
    """`variables` is what a `Service` needs to use it."""

    account = {}

    def __init__(self, folder, name):
        self.folder = Path(folder).resolve() / name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log, self.process = self.folder / "server.log", None

    def start(self):
        """Returns once the server answers."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.account,
            )
        try:
            wait_for(self._is_up, pause=0.1)
        except BaseException:
            self.kill()
            raise
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()[-3000:]
        return self.answers()

    def kill(self):
        """As a crash would: the server and its children get no chance to tidy up."""
        if self.process is None or self.process.poll() is not None:
            return
        self.process.send_signal(signal.SIGSTOP)  # so that it starts no more children
        children = psutil.Process(self.process.pid).children(recursive=True)
        for process in [*children, self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        wait_for(lambda: not any(map(_is_alive, children)))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Postgres(Server):
    def __init__(self, folder, *options):
        programs = Path(program("initdb")).resolve().parent
        super().__init__(folder, "postgres")
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root, and no other user can enter root's temporary folders.
            user = pwd.getpwnam("nobody")
            self.account = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            self.folder = Path(tempfile.mkdtemp(prefix="fairline-postgres-", dir="/tmp"))
            os.chown(self.folder, user.pw_uid, user.pw_gid)
        subprocess.run(
            [programs / "initdb", "data", "-U", "fairline", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N"],
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            **self.account,
        )
        [self.port] = free_ports(1)
        self.command = [programs / "postgres", "-D", "data", "-h", HOST, "-p", self.port, "-k", "", *options]
        self.url = f"postgres://fairline@{HOST}:{self.port}/postgres"
        self.variables = {"FAIRLINE_DATABASE_URL": self.url}

    def answers(self):
        import psycopg

        with suppress(psycopg.OperationalError), psycopg.connect(self.url, connect_timeout=5):
            return True
        return False

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGQUIT)  # at once, but it gives back its shared memory
            self.process.wait(60)
        if self.account:
            shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Server):
    def __init__(self, folder):
        server = program("redis-server", "valkey-server")
        super().__init__(folder, "redis")
        [self.port] = free_ports(1)
        self.command = [server, "--bind", HOST, "--port", self.port, "--save", "", "--databases", 1000]
        self.variables = {"FAIRLINE_BROKER_URL": f"redis://{HOST}:{self.port}/0"}

    def answers(self):
        with suppress(OSError), socket.create_connection((HOST, self.port), 5) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
        return False


def s3_client(variables):
    import boto3
    from botocore.config import Config

    return boto3.client(
        "s3",
        endpoint_url=variables["AWS_ENDPOINT_URL"],
        aws_access_key_id=variables["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=variables["AWS_SECRET_ACCESS_KEY"],
        region_name=variables["AWS_DEFAULT_REGION"],
        config=Config(retries={"total_max_attempts": 1}, read_timeout=10, proxies={}),
    )


class S3(Server):
    bucket = "fairline"

    def __init__(self, folder):
        weed = program("weed")
        super().__init__(folder, "s3")
        key, secret = secrets.token_hex(8), secrets.token_hex(16)
        user = {"name": "fairline", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        (self.folder / "users.json").write_text(json.dumps({"identities": [user]}))
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port, self._ports = ports["s3.port"], list(ports.values())
        self.command = [
            *[weed, "server", "-dir=.", f"-ip={HOST}", f"-ip.bind={HOST}", f"-s3.ip.bind={HOST}"],
            *["-master.telemetry=false", "-master.raftHashicorp", "-master.electionTimeout=1s"],
            *["-master.volumeSizeLimitMB=1000", "-volume.max=100", "-volume.minFreeSpace=100MiB"],
            *["-s3", "-s3.config=users.json", "-s3.port.iceberg=0"],
            *["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"],
            *[f"-{name}={port}" for name, port in ports.items()],
        ]
        self.variables = {
            "FAIRLINE_STORAGE_URL": f"s3://{self.bucket}/files",
            "FAIRLINE_SECRET_KEY": secrets.token_urlsafe(50),
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self):
        return s3_client(self.variables)

    def answers(self):
        """It listens some time before it can keep anything."""
        from botocore.exceptions import BotoCoreError, ClientError

        client = self.client()
        with suppress(BotoCoreError, ClientError):
            with suppress(ClientError):
                client.create_bucket(Bucket=self.bucket)
            return client.put_object(Bucket=self.bucket, Key="ready", Body=b"ready")
        return False

    def __exit__(self, *_):
        self.kill()
        for port in self._ports:
            for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                left.unlink(missing_ok=True)


postgres, redis, s3 = Postgres, Redis, S3
