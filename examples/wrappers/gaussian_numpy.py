"""EM for a Gaussian mixture in plain NumPy: derive validate gaussian gaussian_numpy.py"""

import numpy as np


def log_joint(X, params):
    columns = []
    for weight, mean, covariance in zip(params["pi"], params["mu"], params["Sigma"], strict=True):
        centred = X - mean
        distances = (centred * np.linalg.solve(covariance, centred.T).T).sum(axis=1)
        columns.append(np.log(weight) - (distances + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
    return np.column_stack(columns)


def log_likelihood(X, params):
    return np.logaddexp.reduce(log_joint(X, params), axis=1).sum()


def e_step(X, params):
    logs = log_joint(X, params)
    resp = np.exp(logs - logs.max(axis=1, keepdims=True))
    return resp / resp.sum(axis=1, keepdims=True)


def m_step(X, resp):
    counts = resp.sum(axis=0)
    mu = resp.T @ X / counts[:, None]
    centred = X - mu[:, None]
    Sigma = np.einsum("ik,kia,kib->kab", resp, centred, centred) / counts[:, None, None]
    return {"pi": counts / len(X), "mu": mu, "Sigma": Sigma}


def fit(X, start, iterations):
    params = start
    for _ in range(iterations):
        params = m_step(X, e_step(X, params))
    return params
