"""Running the code blocks of a page of the manual, in order and in one folder, as a reader would."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from click.testing import CliRunner

from fairline.cli import admin, main, upkeep

# They set Django up on a home folder, which this process has already done on another.
_NEED_A_PROCESS = {command.name for command in (*admin.COMMANDS, *upkeep.COMMANDS)}
_TYPED = "a password that nobody guesses\n" * 2


class Step(NamedTuple):
    language: str
    code: str
    shown: str = ""  # part of what it prints, where … stands for anything
    file: str = ""  # a block that opens like ```yaml recipe.yaml is saved under that name


def steps_of(page):
    """A shell block gives a step for each command. Blocks that are files come first, and `text` ones are left out."""
    steps = []
    for language, file, code in re.findall(r"^```(\w*) ?(.*)\n((?s:.*?))^```$", page.read_text(), re.MULTILINE):
        if language in ("sh", "console"):
            steps += _commands(code, prompt="$ " if language == "console" else "")
        elif language != "text":
            steps.append(Step(language, code, file=file))
    return sorted(steps, key=lambda step: not step.file)


def _commands(block, prompt):
    commands = []
    for line in block.splitlines(keepends=True):
        if commands and _goes_on(commands[-1][0]):
            commands[-1][0] += line
        elif not line.startswith(prompt):
            commands[-1][1] += line
        elif line.strip():
            commands.append([line.removeprefix(prompt), ""])
    return [Step("sh", code, shown) for code, shown in commands]


def _goes_on(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:  # a quote is still open
        return True
    return command.endswith("\\\n")


class Reader:
    """Has a terminal and a Python session. The manual's addresses lead to the service, and /srv into the folder."""

    def __init__(self, service, folder, monkeypatch, names):
        self.service, self.folder, self.names = service, folder, names
        (folder / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
        variables = {"FAIRLINE_URL": service.url, "FAIRLINE_TOKEN": service.token, "no_proxy": "127.0.0.1"}
        variables |= {"CURL_HOME": str(folder), "XDG_CACHE_HOME": str(folder)}
        variables["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(folder)
        self.environment = service.environment | variables

    def follow(self, step):
        code = re.sub(r"https://data\.example\.org|http://127\.0\.0\.1:8000", self.service.url, step.code)
        code = code.replace("/srv/", f"{self.folder}/srv/")
        if step.file:
            (self.folder / step.file).write_text(code)
            return
        runners = {"sh": self._shell, "python": self._python, "sparql": self.service.select}
        assert step.language in runners, (
            f"Mark this block as sh, console, python, sparql or text, or name its file: {code}"
        )
        printed = "".join(str(runners[step.language](code)).split())
        pattern = ".*".join(map(re.escape, "".join(step.shown.split()).split("…")))
        assert re.search(pattern, printed), f"{code}does not print\n{step.shown}but\n{printed}"

    def _python(self, code):
        exec(code, self.names)

    def _shell(self, command):
        program, *arguments = shlex.split(command, comments=True) or [""]
        if program != "fairline" or arguments[0] in _NEED_A_PROCESS or re.search(r"[$|<>&*]", command):
            return self._bash(command)
        done = CliRunner().invoke(main.fairline, arguments, standalone_mode=False, catch_exceptions=False)
        assert (done.return_value or done.exit_code) == 0, command + done.output
        return done.stdout

    def _bash(self, command):
        """Variables last from one command to the next. Without a terminal, a password is read from the input."""
        done = subprocess.run(
            ["bash", "-aeuo", "pipefail", "-c", f"{command}env -0 > .variables"],
            env=self.environment,
            input=_TYPED,
            capture_output=True,
            text=True,
            start_new_session=True,
        )
        assert done.returncode == 0, command + done.stdout + done.stderr
        self.environment = dict(one.split("=", 1) for one in Path(".variables").read_text().split("\0") if one)
        return done.stdout
