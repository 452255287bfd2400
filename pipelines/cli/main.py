"""The `oncosift` command."""

from pathlib import Path
from typing import Any

import click

from oncosift.pipelines.cli.common import INPUT, reporting, run_options, run_settings
from oncosift.pipelines.cli.genes import genes
from oncosift.pipelines.cli.images import images


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="oncosift", prog_name="oncosift")
def main() -> None:
    """Find cancer biomarkers. For research, not for diagnosis."""


main.add_command(images)
main.add_command(genes)


@main.command()
@click.argument("study", type=INPUT)
@click.option("--dry-run", is_flag=True, help="Check the inputs and say which stages would run.")
@run_options()
def run(study: Path, dry_run: bool, **values: Any) -> None:
    """Run every stage that STUDY, a YAML file, names."""
    from oncosift.pipelines.settings import read_yaml

    with reporting():
        run_settings(read_yaml(study), source=study, dry=dry_run, **values)


@main.command()
@run_options("oncosift-demo")
def demo(out: Path, seed: int | None, **values: Any) -> None:
    """Run a whole study on simulated images, offline."""
    from oncosift.pipelines.demo import simulate_study, verdict
    from oncosift.pipelines.settings import read_yaml

    with reporting():
        study = simulate_study(out, seed or 0)
        run_settings(read_yaml(study), out, seed=seed, source=study, **values)
        click.echo("\n".join(["", *verdict(out)]))
