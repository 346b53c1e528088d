import numpy as np
import pytest

from fourfold.core.linalg import cholesky, inverse_root, solve


@pytest.mark.parametrize("batch", [(), (3,), (2, 3)])
def test_elimination_agrees_with_lapack(batch):
    x = np.random.default_rng(0).normal(size=(*batch, 9, 4))
    products = x.mT @ x
    root, null = inverse_root(products)
    np.testing.assert_allclose(cholesky(products), np.linalg.cholesky(products).mT, atol=1e-12)
    np.testing.assert_allclose(root.mT @ root, np.linalg.inv(products))
    assert not null.any()
    solved = solve(np.concatenate([products, x.mT], axis=-1))
    np.testing.assert_allclose(solved, np.linalg.solve(products, x.mT))


def test_a_dependent_column_is_passed_over_and_named():
    x = np.random.default_rng(0).normal(size=(9, 4))
    x[:, 2] = x[:, 0] - x[:, 1]
    upper, (_, null) = cholesky(x.T @ x), inverse_root(x.T @ x)
    np.testing.assert_allclose(upper.T @ upper, x.T @ x)
    assert not upper[2].any()
    assert np.isnan(solve(np.hstack([x.T @ x, x.T]))).all()
    np.testing.assert_allclose(null.sum(axis=0), [-1, 1, 1, 0], atol=1e-10)


def test_a_large_matrix_is_inverted_by_halves_with_dependent_columns_left_out():
    x = np.random.default_rng(1).standard_normal((3, 200, 61))
    x[..., 7], x[..., 50] = x[..., 2], x[..., 3] - x[..., 40]
    products, kept = x.mT @ x, np.delete(np.arange(61), [7, 50])
    root, null = inverse_root(products)
    inverse = np.linalg.inv(products[:, kept][..., kept])
    assert np.allclose((root.mT @ root)[:, kept][..., kept], inverse, atol=1e-12)
    assert np.flatnonzero(null.any(axis=(0, 2))).tolist() == [7, 50]
    assert np.allclose(x @ null.mT, 0)
