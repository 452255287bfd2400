"""`oncosift genes …`: each command is a study with one stage named."""

from functools import partial
from typing import Any

import click

from oncosift.pipelines.cli.common import options, run_options, run_step


def _choice(name: str, choices: str, help: str) -> Any:
    return click.option(name, type=click.Choice(choices.split(), case_sensitive=False), help=help)


def _split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """One value is a list with commas; repeating the option allows names that hold commas."""
    return [part.strip() for part in values[0].split(",")] if len(values) == 1 else [*values] or None


def _list(*names: str, help: str) -> Any:
    return click.option(*names, multiple=True, callback=_split, metavar="A,B", help=help)


def _one_or_several(_: click.Context, __: click.Parameter, paths: tuple[str, ...]) -> str | list[str] | None:
    return paths[0] if len(paths) == 1 else [*paths] or None


_scale = _choice(
    "--scale",
    "counts tpm linear mass-spec log2 ln log10 log2-counts log-ratio z-score proportion percent",
    "The kind of values.  [default: recognised]",
)
reading_options = options(
    click.option(
        "--samples",
        multiple=True,
        callback=_one_or_several,
        help="A sample table, a series matrix or a CLS file. Repeat it for several tables.",
    ),
    click.option("--label", metavar="COLUMN", help="The classes: a column's name, first, last, header or none."),
    click.option(
        "--patient",
        metavar="COLUMN",
        help="The patients: a column's name, `sample` for the samples' names, or none.  [default: recognised]",
    ),
    click.option("--patient-pattern", metavar="REGEX", help="The part of that column which names the patient."),
    click.option("--batch", metavar="COLUMN", help="The batches: a column's name, or none.  [default: recognised]"),
    _choice("--cells", "sum each", "Sum single cells by patient and class, or take each as a sample."),
    click.option(
        "--missing", metavar="A,B", help="The numbers that stand for not measured, or none.  [default: recognised]"
    ),
    _choice("--genes-in", "rows columns", "The orientation, where the file does not show it."),
    click.option("--layer", help="Which of a file's several quantities, layers, variables or sheets."),
    click.option(
        "--symbols", metavar="FILE|COLUMN", help="A table from probes to gene symbols, or the matrix's own column."
    ),
)
_reading = options(click.argument("matrix", nargs=-1, required=True, callback=_one_or_several), reading_options, _scale)
_normalize = _choice("--normalize", "tmm median quantile none", "Between samples.  [default: by the data]")
_preparing = options(
    _reading,
    _normalize,
    _list("--classes", help="Use only these classes."),
    _choice("--transform", "log-cpm log arcsinh rank none", "[default: by the scale]"),
    click.option("--max-missing", type=float, help="Leave out genes that miss more in every class.  [default: 0.5]"),
    click.option(
        "--filter-counts/--no-filter-counts", default=None, help="Leave out genes with few counts.  [default: yes]"
    ),
    click.option("--keep-constant", is_flag=True, default=None, help="Keep genes that never vary."),
    click.option("--keep-repeated", is_flag=True, default=None, help="Keep every row of a gene, not only the highest."),
)
_correlation = _choice("--correlation", "pearson spearman", "[default: pearson]")


@click.group()
def genes() -> None:
    """Gene networks, gene selection, tests and tumour classifiers."""


_run = partial(run_step, "gene_step")


@genes.command("import")
@_reading
@_normalize
@run_options()
def import_matrix(**values: Any) -> None:
    """Read MATRIX into a Zarr store, and say what was understood.

    MATRIX is one file, or a folder or list of files with one sample each.
    """
    _run(None, values)


@genes.command()
@_correlation
@click.option(
    "--threshold", metavar="NUMBER|mean|significance", help="The least mutual information.  [default: significance]"
)
@click.option("--alpha", type=float, help="The chance of any false edge, for `significance`.  [default: 0.05]")
@click.option("--block-genes", type=int, help="Genes in a block; it has no effect on the edges.  [default: 4096]")
@_preparing
@run_options()
def network(**values: Any) -> None:
    """Link each gene to its partner of highest mutual information (C3NET)."""
    _run("network", values)


@genes.command()
@click.option("--count", type=int, help="How many genes.  [default: 20]")
@click.option(
    "--method", "--preset", type=click.Choice(["graph", "paper", "pairs", "mrmr", "anova"]), help="[default: graph]"
)
@click.option("--resamples", type=int, help="Runs behind each gene's selection frequency.  [default: 20]")
@_choice("--graph", "c3net euclidean manhattan correlation", "C3NET, or nearest neighbours by a distance.")
@_correlation
@click.option("--threshold", metavar="NUMBER|mean|significance", help="C3NET's least mutual information.")
@click.option("--neighbours", type=int, help="Of the nearest-neighbour graphs.  [default: 3]")
@click.option("--signed/--unsigned", default=None, help="Whether edges carry the sign of the correlation.")
@_choice("--response", "low-pass high-pass high-pass-ramp", "The filter's shape.")
@click.option("--order", type=int, help="The filter's order.  [default: 5]")
@_choice("--picking", "top mrmr pairs", "How genes are picked from their scores.")
@_preparing
@run_options()
def select(**values: Any) -> None:
    """Choose the genes that best tell the classes apart."""
    _run("select", values)


@genes.command()
@click.option("--reference", required=True, metavar="LABEL", help="The class that the others are compared with.")
@_list("--covariates", "--covariate", help="Columns to adjust for, such as batch.")
@click.option(
    "--trend/--no-trend", default=None, help="Let the prior variance follow the mean.  [default: for counts and TPM]"
)
@click.option(
    "--equal-variances/--unequal-variances",
    default=None,
    help="Pool the classes' variances, as limma does.  [default: unless that overstates the evidence]",
)
@_preparing
@run_options()
def compare(**values: Any) -> None:
    """Test every gene for a difference from the reference class."""
    _run("compare", values)


@genes.command()
@_choice("--method", "nmf gnmf rgnmf lgnmf", "[default: lgnmf]")
@_list("--rank", help="One rank, or several to take the most stable of.  [default: 20]")
@click.option("--restarts", type=int, help="Random starts for each rank, which give its stability.  [default: 10]")
@click.option("--top", type=int, help="Genes to list for each metagene.  [default: 20]")
@click.option("--project", help="Another matrix, whose samples get coordinates too.")
@_preparing
@run_options()
def factorize(**values: Any) -> None:
    """Find metagenes, and each sample's coordinates on them."""
    _run("factorize", values)


_chain = options(
    _list("--selector", help="none, graph, paper, pairs, mrmr or anova.  [default: none]"),
    _list("--count", help="Genes to select.  [default: 20, or 50 before a reducer]"),
    _list("--reducer", help="none, nmf, gnmf, rgnmf, lgnmf, pca or lle.  [default: none]"),
    _list("--rank", help="Dimensions to reduce to.  [default: 20]"),
    _list(
        "--classifier",
        help="auto, lcsr-lsc, lcsr-c, src, nnls, lsrc, knn, svm, naive-bayes, random-forest or lda. "
        "Add -paper to a representation method for its published form. "
        "Any step takes settings, as in knn:n_neighbors=1.  [default: auto]",
    ),
)


@genes.command()
@_chain
@_choice("--validation", "stratified grouped half", "[default: stratified]")
@click.option("--group-by", metavar="COLUMN", help="Also keep each of its values, such as a batch, in one fold.")
@click.option("--folds", type=int, help="[default: 10]")
@click.option("--repeats", type=int, help="[default: 5]")
@click.option("--permutations", type=int, help="Shuffles of the labels, for a p-value.  [default: 0]")
@_preparing
@run_options()
def evaluate(**values: Any) -> None:
    """Cross-validate a chain of steps, or every combination of several."""
    _run("evaluate", values)


@genes.command()
@_chain
@click.option("--shared-with", help="Use only the genes that this matrix has too.")
@_preparing
@run_options()
def train(**values: Any) -> None:
    """Train one chain on all labelled samples, and write model.zarr."""
    _run("train", values)


@genes.command()
@click.argument("model")
@click.option(
    "--recentre", is_flag=True, help="Move each gene to its training mean and spread; for a similar mix of classes."
)
@click.option(
    "--max-missing-genes", type=float, help="Refuse if a larger share of the model's genes is absent.  [default: 0.1]"
)
@_reading
@run_options()
def predict(**values: Any) -> None:
    """Classify the samples of MATRIX with MODEL."""
    _run("predict", values)
