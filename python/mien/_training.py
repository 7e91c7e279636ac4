"""Learning an embedder or a classifier."""

import os
from collections.abc import Iterable
from typing import Unpack

from . import _core
from ._options import AttributeOptions, StrPath, TrainingOptions
from ._pictures import Portraits, native_portraits
from ._results import AttributeSummary, TrainingSummary


def train_embedder(
    portraits: Portraits, model: StrPath, **options: Unpack[TrainingOptions]
) -> TrainingSummary:
    """Learns eigenfaces or Gabor + PCA-LDA, and writes a file that the option `embedder` takes.

    `portraits` are pairs of a name and a picture, or a folder of NAME/*.jpg.
    """
    return _core.train_embedder(native_portraits(portraits), os.fspath(model), options)


def train_attribute(
    portraits: Portraits,
    model: StrPath,
    *,
    tests: Iterable[Portraits] = (),
    **options: Unpack[AttributeOptions],
) -> AttributeSummary:
    """Learns to give each portrait's name as a label, and writes a file that the option `attributes` takes.

    Each of `tests` is evaluated after every epoch, and never learnt from.
    """
    sets = [tests] if isinstance(tests, str | os.PathLike) else tests
    return _core.train_attribute(
        native_portraits(portraits), list(map(native_portraits, sets)), os.fspath(model), options
    )
