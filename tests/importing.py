"""What the importers' tests share."""

import pandas as pd
from numpy.testing import assert_array_equal

import tunescape
from tunescape.landscapes.encoding import features


def imported(path, tmp_path, **options):
    """The file's landscape, once it is seen to survive the store and to lie inside its space."""
    landscape = tunescape.load(path, **options)
    out = tmp_path / f"stored-{len(list(tmp_path.glob('stored-*')))}"
    tunescape.import_file(path, out, **options)
    stored = tunescape.load(out)
    pd.testing.assert_frame_equal(stored.configs, landscape.configs)
    for name in ("returns", "status", "errors", "seeds", "budgets"):
        assert_array_equal(getattr(stored, name), getattr(landscape, name))
    assert (stored.task, stored.scale) == (landscape.task, landscape.scale)
    assert stored.optimizer == landscape.optimizer
    assert stored.space == landscape.space
    assert len(features(stored.space, stored.configs)) == len(stored.configs)
    return stored


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
