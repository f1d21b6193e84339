"""Help, mistakes on the command line, the manual page and completion."""

import functools
import os
import pty
import re
import shlex
import subprocess

import pytest

from rig import program


def run(*words, cwd=None):
    return subprocess.run([program(), *words], cwd=cwd, capture_output=True, text=True, check=False)


@functools.cache
def helps(*path):
    """The help of a command and of all below it, by their words."""
    text = run(*path, "--help").stdout
    listed = "".join(re.findall(r"^(?!Arguments|Options|Ex)\w[\w ]*:\n((?:  .*\n)+)", text, re.MULTILINE))
    found = {path: text}
    for name in re.findall(r"^  ([a-z-]+)  ", listed, re.MULTILINE):
        found |= helps(*path, name)
    return found


def options_in(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)


def test_every_help_fits_a_terminal_and_names_its_values():
    assert {("run",), ("state", "set"), ("node", "drain"), ("job", "wait")} <= set(helps())
    for path, text in helps().items():
        assert f"Usage: {' '.join(['millrace', *path])}" in text
        assert max(map(len, text.splitlines())) <= 80, text
        assert not re.search(r"\b(TEXT|U?INT|FLOAT)\b", text), text
        assert ("Exit status:" in text) == (not path)
    assert run("help", "state", "set").stdout == helps()["state", "set"]
    assert "this many connections (default: 4)" in " ".join(helps()["verify",].split())


def test_every_example_names_a_command_and_its_options():
    lines = re.findall(r"(?:^  |&& )millrace ([^&|>\n]*)", "".join(helps().values()), re.MULTILINE)
    assert len(lines) > 20
    for words in map(shlex.split, lines):
        text = helps().get(tuple(words[:2])) or helps()[words[0],]
        assert {word for word in words if word.startswith("--")} <= set(options_in(text)), words


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "`millrace` needs a command: run, check"),
        ("state", "`millrace state` needs a command: show, set or reset"),
        ("verfy shop.conf", "`millrace` has no such command\nremedy: did you mean `verify`?"),
        ("job satus shop", "did you mean `status`?"),
        ("help job satus", "did you mean `status`?"),
        ("verify shop.conf --repai", "`millrace verify` has no such option\nremedy: did you mean `--repair`?"),
        ("run --password=hunter2", "`millrace run` has no such option\nremedy: see `millrace run --help`"),
        ("run shop.conf hunter2", "`millrace run` takes no more arguments"),
        ("state set", "`millrace state set` needs JOB\nremedy: see `millrace state set --help`"),
        ("state set shop.conf --pos 4", "--pos requires --file"),
    ],
)
def test_a_mistake_gets_a_remedy(tmp_path, line, message):
    result = run(*line.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "hunter2" not in result.stderr


def test_the_manual_page_has_every_command_and_option():
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    page = subprocess.run(groff, input=run("man").stdout, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    assert "\nEXIT STATUS\n" in page.stdout and "millrace tail 'cdc@tcp(db:3306)/shop'" in page.stdout
    for path, text in helps().items():
        assert f"\n   {' '.join(['millrace', *path])}" in page.stdout
        assert all(option in page.stdout for option in options_in(text))


def offers_of_bash(line, folder):
    words = shlex.join(line.replace("=", " = ").split(" "))
    script = f"source ./script; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _millrace"
    return subprocess.check_output(["bash", "-c", script + '; echo "${COMPREPLY[@]}"'], cwd=folder, text=True).split()


def offers_of_fish(line, folder):
    command = ["fish", "--no-config", "-c", f"source script; complete --do-complete '{line}'"]
    offers = subprocess.check_output(command, cwd=folder, env=os.environ | {"HOME": str(folder.parent)}, text=True)
    return [offer.partition("\t")[0].rpartition("=")[2] for offer in offers.splitlines()]


def offers_of_zsh(line, folder):
    """It completes only on a terminal. The key that is bound here puts every offer on the line."""
    (folder.parent / ".zshrc").write_text(f"""
        autoload compinit; compinit -u -C
        _millrace() {{ source {folder}/script }}; compdef _millrace millrace
        zle -C all complete-word _generic; zstyle ':completion:all:*' completer _all_matches _complete
        zstyle ':completion:all:*' insert true; bindkey '^I' all
        millrace() {{ print -r -- "$@" >../line; exit }}
    """)
    keyboard, terminal = pty.openpty()
    env = os.environ | {"ZDOTDIR": str(folder.parent), "TERM": "dumb"}
    os.write(keyboard, f"{line}\t\n".encode())
    subprocess.run(["setsid", "--ctty", "zsh", "-d", "-i"], stdin=terminal, cwd=folder, env=env, timeout=60, check=True)
    os.close(keyboard)
    os.close(terminal)
    words = (folder.parent / "line").read_text().split()[line.count(" ") - 1 :]
    return [word.rpartition("=")[2] for word in words]


@pytest.mark.parametrize(
    ("shell", "offers"), [("bash", offers_of_bash), ("zsh", offers_of_zsh), ("fish", offers_of_fish)]
)
def test_completion(tmp_path, shell, offers):
    folder = tmp_path / "jobs"
    folder.mkdir()
    (folder / "script").write_text(run("completion", shell).stdout)
    (folder / "shop.conf").touch()
    for line, expected in {
        "millrace re": "reference resnapshot",
        "millrace state ": "reset set show",
        "millrace state set sh": "shop.conf",
        "millrace node ": "drain script shop.conf",
        "millrace verify shop.conf --re": "--repair",
        "millrace job logs shop --fo": "--follow",
        "millrace run shop.conf --log-format ": "json text",
        "millrace run shop.conf --log-format=j": "json",
        "millrace job list --token-file sh": "shop.conf",
        "millrace completion ": "bash fish zsh",
        "millrace job pause ": "",
    }.items():
        assert sorted(offers(line, folder)) == expected.split(), line
