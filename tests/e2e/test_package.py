"""What the Debian package holds. tests/soak/test_installing.py installs it."""

import re
import subprocess
from pathlib import Path

import pytest

from rig.packaging import build_package
from rig.tools import ROOT

pytestmark = pytest.mark.limits_memory


def output(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def files(package):
    output("dpkg-deb", "--raw-extract", package, package.parent / "files")
    return package.parent / "files"


def test_each_part_is_there(files):
    program = files / "usr/bin/millrace"
    assert not re.search(r"\.symtab|\.debug_|R(UN)?PATH", output("readelf", "--sections", "--dynamic", program))
    assert (files / "DEBIAN/conffiles").read_text() == "/etc/millrace/node.conf\n"
    assert output("zcat", files / "usr/share/man/man1/millrace.1.gz") == output(program, "man")
    for shell, script in [
        ("bash", "bash-completion/completions/millrace"),
        ("zsh", "zsh/vendor-completions/_millrace"),
        ("fish", "fish/vendor_completions.d/millrace.fish"),
    ]:
        assert (files / "usr/share" / script).read_text() == output(program, "completion", shell)
    for installed, source in [
        ("etc/millrace/node.conf", "packaging/node.conf"),
        ("usr/share/millrace/grafana/dashboard.json", "grafana/dashboard.json"),
        ("usr/share/doc/millrace/docs/install.md", "docs/install.md"),
    ]:
        assert (files / installed).read_text() == (ROOT / source).read_text()
    for path in files.rglob("*"):
        assert path.stat().st_mode & 0o777 in (0o644, 0o755), path


def test_the_installed_manual_has_all_that_it_links_to(files):
    pages = (files / "usr/share/doc/millrace").rglob("*.md")
    linked = {page.parent / name for page in pages for name in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())}
    assert any(path.name == "examples" for path in linked)
    assert [path for path in linked if not path.exists()] == []


def test_each_shared_library_is_in_a_package_that_it_depends_on(package, files):
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "--field", package, "Depends"))
    provided = {Path(path).name for path in output("dpkg", "--listfiles", *depends).splitlines()}
    needed = re.findall(r"Shared library: \[(.*)\]", output("readelf", "--dynamic", files / "usr/bin/millrace"))
    assert "libssl.so.3" in needed and set(needed) <= provided


def test_each_archive_that_is_linked_has_its_notice(files):
    notices = (files / "usr/share/doc/millrace/copyright").read_text()
    linking = output("ninja", "-C", ROOT / "build/release", "-t", "commands", "-s", "millrace")
    archives = set(re.findall(r"[/:](lib[\w+-]+)\.a\b", linking))
    assert {"librocksdb", "libmysqlclient"} <= archives
    from_debian = [f"/usr/lib/*/{name}.a" for name in archives - {"libmysqlclient", "librdkafka"}]
    for name in {line.partition(":")[0] for line in output("dpkg", "--search", *from_debian).splitlines()}:
        assert Path(f"/usr/share/doc/{name}/copyright").read_text() in notices, name
    for words in ("The Universal FOSS Exception, Version 1.0", "GNU GENERAL PUBLIC LICENSE", "Magnus Edenhill"):
        assert words in notices


def test_systemd_accepts_the_unit_and_finds_it_confined(files, tmp_path):
    unit = tmp_path / "millrace.service"
    text = (files / "usr/lib/systemd/system/millrace.service").read_text()
    assert "ExecStart=/usr/bin/millrace node /etc/millrace/node.conf\n" in text
    unit.write_text(text.replace("=/usr/bin/", f"={files}/usr/bin/"))
    assert output("sh", "-c", 'systemd-analyze verify --man=no --recursive-errors=no "$0" 2>&1', unit) == ""
    output("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
