"""Our sparse arithmetic gives what SciPy's does."""

import sys

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsqr

from crawler.errors import CrawlError
from crawler.strategies.graph import Graph
from crawler.strategies.sparse import RIDGE_ROUNDS, Matrix, ridge


def random_matrix(rng):
    """With empty rows, and several entries at one place."""
    height, width, count = *rng.integers(1, 60, 2).tolist(), rng.choice([0, 3, 200])
    rows, columns = rng.integers(height, size=count), rng.integers(width, size=count)
    return Matrix((height, width), rows, columns, rng.random(count) if rng.integers(2) else None)


def dense(matrix):
    return coo_array((matrix.entries, (matrix.rows, matrix.columns)), matrix.shape).toarray()


@pytest.mark.parametrize("seed", range(30))
def test_a_matrix_does_what_a_dense_one_does(seed):
    rng = np.random.default_rng(seed)
    plain = dense(matrix := random_matrix(rng))
    left, right = (rng.normal(size=size) for size in matrix.shape)
    assert matrix @ right == pytest.approx(plain @ right)
    assert matrix.T @ left == pytest.approx(left @ plain)
    wanted = rng.integers(-1, len(left), rng.integers(80))
    assert np.allclose(dense(matrix.take_rows(wanted)), plain[wanted] * (wanted >= 0)[:, None])
    assert len(matrix.merged().rows) == np.count_nonzero(plain)
    joined = Matrix.side_by_side(matrix, Matrix.of_dense(-plain), matrix.merged())
    assert np.allclose(dense(joined), np.hstack([plain, -plain, plain]))


@pytest.mark.parametrize("seed", range(30))
def test_ridge_takes_the_steps_of_lsqr(seed):
    rng = np.random.default_rng(seed)
    matrix, damping = random_matrix(rng), rng.choice([1.0, 4.0])
    targets = rng.normal(size=matrix.shape[0]) * (seed > 1)
    expected = lsqr(dense(matrix), targets, damping, iter_lim=RIDGE_ROUNDS)[0]
    assert ridge(matrix, targets, damping) == pytest.approx(expected, abs=1e-5)


def test_the_graph_as_a_scipy_matrix_names_its_extra(monkeypatch):
    assert Graph({}).links.shape == (0, 0)
    monkeypatch.setitem(sys.modules, "scipy.sparse", None)
    with pytest.raises(CrawlError, match=r"pip install 'crawlrank\[scipy\]'"):
        Graph({}).matrix(np.ones(0))
