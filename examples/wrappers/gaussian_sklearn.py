"""scikit-learn's GaussianMixture, with its defaults: derive validate gaussian gaussian_sklearn.py"""

import numpy as np
from sklearn.mixture import GaussianMixture


def at(params):
    """A mixture that holds these parameters, as if it had been fitted."""
    mixture = GaussianMixture(len(params["pi"]))
    mixture.weights_, mixture.means_, mixture.covariances_ = params["pi"], params["mu"], params["Sigma"]
    mixture.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(params["Sigma"])).swapaxes(1, 2)
    return mixture


def e_step(X, params):
    return at(params).predict_proba(X)


def log_likelihood(X, params):
    return at(params).score_samples(X).sum()


def fit(X, start, iterations):
    mixture = GaussianMixture(
        len(start["pi"]),
        weights_init=start["pi"],
        means_init=start["mu"],
        precisions_init=np.linalg.inv(start["Sigma"]),
        max_iter=iterations,
        tol=0,
    ).fit(X)
    return {
        "pi": mixture.weights_,
        "mu": mixture.means_,
        "Sigma": mixture.covariances_,
        "log_likelihood": mixture.lower_bound_ * len(X),
    }
