"""From a study's lists of steps to chains."""

from dataclasses import replace
from itertools import product

from oncosift.ops.classification.chains import NONE, Chain
from oncosift.ops.classification.steps import SIZE_SETTING
from oncosift.pipelines.genes.cohort import Cohort
from oncosift.pipelines.genes.settings import ChainGrid
from oncosift.storage.errors import InputError

_COUNT_BEFORE_A_REDUCER = 50
MAX_SAMPLES = 20_000  # the classifiers hold a matrix of samples × samples


def check_sample_count(cohort: Cohort) -> None:
    if len(cohort.rows) > MAX_SAMPLES:
        raise InputError(f"{cohort.path} has {len(cohort.rows):,} samples, and the limit for this is {MAX_SAMPLES:,}")


def chains_of(grid: ChainGrid) -> list[Chain]:
    selectors, reducers = _sized("selector", grid.selector, grid.count), _sized("reducer", grid.reducer, grid.rank)
    chains = [Chain(*steps) for steps in product(selectors, reducers, map(_tidy, grid.classifier))]
    chains = [
        replace(chain, selector=f"{chain.selector}:count={_COUNT_BEFORE_A_REDUCER}")
        if NONE not in (chain.selector, chain.reducer) and "count=" not in chain.selector
        else chain
        for chain in chains
    ]
    try:
        for chain in chains:
            chain.check()
    except ValueError as error:
        raise InputError(str(error)) from None
    return chains


def _tidy(step: str) -> str:
    name, colon, settings = step.strip().partition(":")
    return name.lower().replace("_", "-") + colon + settings


def _sized(kind: str, steps: tuple[str, ...], sizes: tuple[int, ...]) -> list[str]:
    steps = tuple(map(_tidy, steps))
    if sizes and {*steps} == {NONE}:
        raise InputError(f"a {'count' if kind == 'selector' else 'rank'} needs a {kind}")
    suffixes = [f":{SIZE_SETTING[kind]}={size}" for size in sizes] or [""]
    return [*dict.fromkeys(step + suffix * (step != NONE) for step in steps for suffix in suffixes)]
