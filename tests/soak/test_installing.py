"""Installs the program in clean Debian roots, in each way that the manual gives, and runs jobs there."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import Raw, free_port, local_file, parse_lines, replay
from rig.mirror import APPLY_PASSWORD, assert_same, jdbc
from rig.packaging import CleanRoot, build_package, dockerfile_steps, image_command, manual_commands
from rig.tools import ROOT

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a root and enter it")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(tmp_path_factory.mktemp("package"))


@pytest.fixture
def root(tmp_path, cleanup):
    root = CleanRoot(tmp_path)
    cleanup.callback(root.close)
    return root


@pytest.fixture
def shop(db):
    db.sql("CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20), added TIMESTAMP DEFAULT CURRENT_TIMESTAMP)")
    db.sql("INSERT INTO items (id, name) VALUES (1, 'Crème'), (2, 'Rye')")
    return db


def run_a_job(root, shop, target, make_job):
    """Copies and then streams, as a user with no rights. The zone needs the system's files."""
    options = {"startup.mode": "initial", "stop.mode": "latest", "server-time-zone": "Europe/Berlin"}
    root.copy(make_job(shop.source() | options, jdbc(target)).path, "/tmp/shop.conf")
    root.run("useradd someone; cd /tmp; chmod a+r shop.conf")
    root.run("cd /tmp; millrace check shop.conf; millrace run shop.conf", "someone")
    shop.sql("UPDATE items SET name = 'Spelt' WHERE id = 2")
    root.run("cd /tmp; millrace run shop.conf; millrace verify shop.conf", "someone")
    assert_same(shop, target)


class ExampleNode:
    """The installed node file on a free port, and a job with a variable, a password file and a file to write."""

    def __init__(self, root, shop, target, make_job):
        self.root, self.shop, self.target = root, shop, target
        address = f"127.0.0.1:{free_port()}"
        self.file = root.path("/etc/millrace/node.conf")
        self.file.write_text(self.file.read_text().replace("127.0.0.1:7070", address))
        self.client = {"MILLRACE_NODE": address, "MILLRACE_TOKEN_FILE": "/var/lib/millrace/state/token"}
        source = shop.source() | {"startup.mode": "initial", "password": Raw("${JOB_SHOP_PASSWORD}")}
        sink = jdbc(target, password=None, password_file="/etc/millrace/secrets/apply")
        root.copy(make_job(source, sink, local_file("shop.jsonl"), env={"job.name": "shop"}).path, "/tmp/job.conf")
        root.run(f"umask 027; echo {APPLY_PASSWORD} > /etc/millrace/secrets/apply")

    def serve(self, command, user):
        """Starts it with all read-only that the unit or a pod keeps so, sees a change arrive, and stops it."""
        secret = {"JOB_SHOP_PASSWORD": self.shop.server.password}
        process = self.root.start(command, user, secret, only_writable=["/var/lib/millrace", "/tmp"])
        process.wait_for_log(" is serving ")
        self.root.run("millrace job apply /tmp/job.conf; millrace job wait shop --timeout 120", env=self.client)
        self.shop.sql("UPDATE items SET name = CONCAT(name, '!')")
        self.root.run("millrace job wait shop --timeout 120; millrace verify shop", env=self.client)
        assert process.stop() == 0
        assert_same(self.shop, self.target)
        changes = parse_lines(self.root.path("/var/lib/millrace/files/shop.jsonl").read_bytes())
        replay(changes).assert_matches(self.shop)


def unit_setting(root, name):
    lines = root.path("/usr/lib/systemd/system/millrace.service").read_text().splitlines()
    return next(line.removeprefix(f"{name}=") for line in lines if line.startswith(f"{name}="))


def test_the_package_from_installing_to_purging(root, package, shop, target, target_mysql, make_job):
    root.copy(package, f"/build/{package.name}")
    install = "apt-get install --yes --no-install-recommends /build/millrace_*.deb"
    assert root.run(f"apt-get update >&2; {install} >&2; dpkg --verify millrace") == ""
    run_a_job(root, shop, target, make_job)

    with target_mysql.database() as mirror:
        node = ExampleNode(root, shop, mirror, make_job)
        service = shlex.split(unit_setting(root, "ExecStart")), unit_setting(root, "User")
        node.serve(*service)
        edited = node.file.read_text()
        # The job goes on from its state, and so copies no row twice.
        for change in (
            f"{install} --reinstall",
            f"apt-get remove --yes millrace; test ! -e /usr/bin/millrace; {install}",
        ):
            root.run(change)
            assert node.file.read_text() == edited
            node.serve(*service)

    assert "/var/lib/millrace holds your files" in root.run("apt-get purge --yes millrace")
    assert not node.file.exists()
    for kept in ("/var/lib/millrace/state/token", "/var/lib/millrace/files/shop.jsonl", "/etc/millrace/secrets/apply"):
        assert root.path(kept).exists()
    root.run(f"rm -r /var/lib/millrace /etc/millrace; {install}; apt-get purge --yes millrace")
    assert root.run("find /etc /usr /var/lib/millrace* -iname '*millrace*' 2>/dev/null || true") == ""


def test_the_steps_of_the_dockerfile(root, package, shop, target, make_job):
    steps = dockerfile_steps()
    pattern, folder = steps["COPY"].split()
    assert steps["FROM"].startswith("debian:12") and package.match(pattern)
    root.copy(package, folder + package.name)
    root.run(steps["RUN"])
    user, group = steps["USER"].split(":")
    assert root.run(f"stat -c %u:%g {steps['VOLUME']}") == f"{user}:{group}\n"
    ExampleNode(root, shop, target, make_job).serve(image_command(), user)


def test_cmake_installs_from_a_clone(root, package, shop, target, make_job, tmp_path):
    """It builds what is committed. That happens outside the root, where the compiler's cache serves."""
    commands = manual_commands("From source").replace("URL", ROOT.as_uri()).replace("sudo ", "")
    env = {name: value for name, value in os.environ.items() if name != "MILLRACE_BIN"}
    subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=env | {"DESTDIR": str(root.files)}, check=True)
    shutil.rmtree(tmp_path / "millrace")

    libraries = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True).strip()
    root.run(f"apt-get update; apt-get satisfy --yes --no-install-recommends '{libraries}'")
    assert root.run("command -v millrace") == "/usr/local/bin/millrace\n"
    run_a_job(root, shop, target, make_job)
    root.run(manual_commands("As a service, from source").partition("sudo systemctl")[0])
    unit = root.path("/usr/local/lib/systemd/system/millrace.service").read_text()
    assert "ExecStart=/usr/local/bin/millrace node /usr/local/etc/millrace/node.conf\n" in unit
    root.run("test -r /usr/local/etc/millrace/node.conf; ls /usr/local/etc/millrace/secrets", "millrace")


@pytest.mark.timeout(6 * 3600)
def test_the_commands_of_the_readme_need_only_micromamba(root):
    """It builds, lints and tests what is committed, with an empty cache: hours on two cores."""
    root.copy(Path(shutil.which("micromamba")), "/usr/local/bin/micromamba")
    subprocess.run(["git", "clone", "--quiet", ROOT, root.path("/root/millrace")], check=True)
    assert "none missing or doubled" in root.run("cd /root/millrace; ./dev demo", timeout=2 * 3600)
    root.run("cd /root/millrace; ./dev test", timeout=4 * 3600)
