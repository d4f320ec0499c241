import os
import sys
from typing import NoReturn

import click

from fairline.cli import admin, learning, local, remote, upkeep
from fairline.errors import InputError

_BAD_INPUT = 2
_INTERRUPTED = 130


@click.group(
    commands=[*local.COMMANDS, *learning.COMMANDS, *remote.COMMANDS, *admin.COMMANDS, *upkeep.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fairline")
def fairline() -> None:
    """A data catalogue that tells you what changed."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace", line_buffering=True)  # type: ignore[union-attr]
    try:
        sys.exit(fairline.main(prog_name="fairline", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        _refuse(error.format_message())
    except InputError as error:
        _refuse(str(error))
    except click.Abort:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse(message: str) -> NoReturn:
    click.echo(f"fairline: {local.printable(message)}", err=True)
    sys.exit(_BAD_INPUT)
