"""A private PostgreSQL cluster, reached only through a socket in its own folder."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


def _programs():
    """Debian keeps the server's programs off the PATH."""
    folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
    initdb = shutil.which("initdb", path=os.pathsep.join(folders))
    return initdb and Path(initdb).parent


def why_no_postgres():
    if not find_spec("psycopg"):
        return "The PostgreSQL tests need psycopg."
    if not _programs():
        return "The PostgreSQL tests need its server, and there is no initdb."
    return None


@contextmanager
def cluster():
    """Yields Django's settings for it."""
    # The server refuses to run as root. Nor can it enter pytest's own temporary folder.
    user = "nobody" if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="phaser-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [_programs() / program, "--pgdata", "data", *arguments]
            done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
            log = Path(folder, "log")
            assert not done.returncode, done.stderr + (log.read_text() if log.exists() else "")

        run("initdb", "--no-sync", "--auth=trust", "--username=phaser", "-EUTF8", "--locale=C")
        options = f"-c listen_addresses='' -c unix_socket_directories='{folder}' -c fsync=off"
        run("pg_ctl", "--log=log", "--options", f"{options} -c port=5432", "start")
        try:
            yield {
                "ENGINE": "django.db.backends.postgresql",
                "HOST": folder,
                "PORT": 5432,
                "NAME": "postgres",
                "USER": "phaser",
                # Unlike the default, this has a limit on parameters for the tests to meet.
                "OPTIONS": {"server_side_binding": True},
            }
        finally:
            run("pg_ctl", "--mode=immediate", "stop")
