"""Commands that learn from a local file."""

import json
from pathlib import Path
from typing import Any

import click

import fairline
from fairline.cli.local import json_option, printable, reading_options, table_option
from fairline.errors import InputError
from fairline.phrases import counted, figure
from fairline.plain import Json


@click.command()
@click.argument("file")
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--feature", "features", multiple=True, metavar="COLUMN", help="One to predict from. May be repeated.")
@click.option("--mode", help="quick (the default), auto or manual.")
@click.option("--seconds", type=float, help="The time budget. By default 30 in quick mode, and otherwise 300.")
@click.option("--family", "families", multiple=True, help="A kind of model, such as boosting. May be repeated.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A parameter, in manual mode.")
@click.option("--task", help="classification, regression or disaggregation. By default, judged from the target.")
@click.option("--ordered/--unordered", default=None, help="Whether the rows are a sequence.")
@click.option("--window", type=int, help="How many rows of a sequence a model sees at once.")
@click.option("--holdout", type=float, help="The share of the rows kept aside for the score; 0.2 by default.")
@click.option("--seed", type=int, help="For the split, and the models that draw at random.")
@click.option("-o", "--out", type=Path, metavar="MODEL", help="Write the best model, as safetensors.")
@json_option
@table_option
@reading_options
def baseline(file: str, settings: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find how well a column can be predicted from the others."""
    report = fairline.baseline(file, parameters=dict(map(_parameter, settings)), **options)
    click.echo(json.dumps(report, indent=2) if as_json else "\n".join(map(printable, _lines(report))))


def _parameter(setting: str) -> tuple[str, Any]:
    name, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {setting}.")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _lines(report: Json) -> list[str]:
    lines = [
        f"{report['task'].capitalize()} of {report['target']}: {report['metric']} {figure(report['score'])} on "
        f"{counted(report['held_out_rows'], 'held-out row')} ({'higher' if report['higher_is_better'] else 'lower'} "
        f"is better), after {counted(report['trials'], 'trial')}.",
        "",
        f"{'Model':<14}{report['metric']:>12}{'Seconds':>10}{'Joules':>10}",
    ]
    for line in report["leaderboard"]:
        lines.append(f"{line['model']:<14}{figure(line['score']):>12}{line['seconds']:>10.2f}{line['joules']:>10.1f}")
    lines += ["", "What the predictions rest on (mean absolute SHAP value):"]
    lines += [f"  {one['value']:>10.3g}  {one['column']}" for one in report["importances"][:10]]
    stretches = sorted(report["window_importances"], key=lambda one: -one["value"])[:3]
    lines += [f"  {one['value']:>10.3g}  rows {one['start']:+} to {one['end']:+} of the window" for one in stretches]
    return lines + [f"Warning: {warning}" for warning in report["warnings"]]


COMMANDS = [baseline]
