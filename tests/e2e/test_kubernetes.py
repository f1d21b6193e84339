"""Plays Kubernetes' part for the example, on loopback: its volumes, variables, probes and stop hook."""

import json
import re
import secrets
import ssl
import urllib.error
import urllib.request

import pytest
import yaml

from rig import free_port, millrace
from rig.mirror import APPLY_PASSWORD, jdbc, wait_until_same
from rig.packaging import dockerfile_steps, manual_commands
from rig.tools import ROOT

OBJECTS = {each["kind"]: each for each in yaml.safe_load_all((ROOT / "packaging/kubernetes.yaml").read_text())}
POD = OBJECTS["StatefulSet"]["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]


class Pod:
    """`contents` has the files of each secret. Absolute paths lie under `folder`, and every host is loopback."""

    def __init__(self, folder, contents, etcd):
        self.folder, self.port = folder, free_port()
        node_file = self.localised(OBJECTS["ConfigMap"]["data"]["node.conf"])
        node_file = re.sub(r"endpoints = .*", f'endpoints = ["https://{etcd.endpoints[0]}"]', node_file)
        volumes = {volume["name"]: volume for volume in POD["volumes"]}
        for mount in CONTAINER["volumeMounts"]:
            volume = volumes.get(mount["name"], {})
            files = contents[volume["secret"]["secretName"]] if "secret" in volume else {}
            self.mount(mount["mountPath"], {"node.conf": node_file} if "configMap" in volume else files)
        self.env = {each["name"]: self.localised(each.get("value", folder.name)) for each in CONTAINER["env"]}
        self.process = millrace(folder, *map(self.localised, CONTAINER["args"]), env=self.env)

    def localised(self, text):
        text = re.sub(r"(0\.0\.0\.0|\$\(POD\)\S*):7070", f"127.0.0.1:{self.port}", text)
        return re.sub(r"/(etc|var/lib)/millrace", rf"{self.folder}\g<0>", text)

    def mount(self, path, files):
        """Kubernetes shows each file as a link into a hidden folder."""
        folder = self.folder / path.lstrip("/")
        (folder / "..data").mkdir(parents=True)
        for name, text in files.items():
            (folder / "..data" / name).write_text(text)
            (folder / name).symlink_to(f"..data/{name}")

    def execute(self, _program, *arguments):
        process = millrace(self.folder, *arguments, env=self.env)
        assert process.wait() == 0, process.describe()
        return process.stdout

    def probe(self, name):
        request = CONTAINER[name]["httpGet"]
        trust = ssl.create_default_context(cafile=self.env["MILLRACE_TLS_CA"])
        urllib.request.urlopen(f"{request['scheme']}://127.0.0.1:{self.port}{request['path']}", context=trust).close()


def test_the_pods_form_a_cluster_and_hand_a_job_over(tmp_path, cleanup, authority, make_etcd, db, target, make_job):
    identity = authority.issue()
    pem = {"tls.crt": identity.cert_file, "tls.key": identity.key_file, "ca.crt": identity.ca_file}
    tls = {name: path.read_text() for name, path in pem.items()}
    passwords = {"cdc": db.server.password, "apply": APPLY_PASSWORD}
    token = {"token": secrets.token_hex(32)}
    contents = {"millrace-token": token, "millrace-tls": tls, "millrace-etcd": tls, "millrace-secrets": passwords}
    assert set(re.findall(r"secret generic (\S+)", manual_commands("Kubernetes"))) == set(contents)
    assert dockerfile_steps()["USER"] == "{runAsUser}:{runAsGroup}".format(**POD["securityContext"])

    etcd = make_etcd(identity=identity)
    pods = {name: Pod(tmp_path / name, contents, etcd) for name in ("millrace-0", "millrace-1")}
    for pod in pods.values():
        cleanup.callback(pod.process.dismiss)
    for pod in pods.values():
        pod.process.wait_for_log(" is serving ")
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            pod.probe(probe)

    db.sql("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
    source = db.source() | {"startup.mode": "initial", "password": None, "password_file": "cdc"}
    job = make_job(source, jdbc(target, password=None, password_file="apply"))
    first = pods["millrace-0"]
    first.execute("millrace", "job", "apply", job.path)
    first.execute("millrace", "job", "wait", job.name, "--timeout=60")

    leaving = pods.pop(json.loads(first.execute("millrace", "job", "status", job.name, "--json"))["node"])
    assert leaving.execute(*CONTAINER["lifecycle"]["preStop"]["exec"]["command"]).endswith(" is drained\n")
    leaving.probe("livenessProbe")
    with pytest.raises(urllib.error.HTTPError, match="503"):
        leaving.probe("readinessProbe")
    assert leaving.process.stop() == 0
    db.sql("INSERT INTO t VALUES (2)")
    (staying,) = pods.values()
    wait_until_same(staying.process, db, target)
