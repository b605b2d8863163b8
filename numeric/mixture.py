"""The fitter as a scikit-learn estimator."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from math import log
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted

from derive.em.model import Model, bare_name, load_model
from derive.errors import InputError
from numeric.arrays import Array
from numeric.binding import abridged, bind
from numeric.fitting import FitWarning, Search, fit_mixture
from numeric.fitting.inputs import checked_weights
from numeric.problem import row_symbols


class Mixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """Any mixture model, fitted with the EM updates that are derived from it.

    model: a Model, a bundled name or the path of a model file.
    n_components: a number, or several to choose among by BIC. None takes it from the model, start or labels.
    start: parameters by bare name. Then there are no restarts, unless it holds only fixed parameters.
    iterations: take exactly this many plain EM steps.
    constants: the model's constants, by bare name.
    fixed: parameters that keep their values in `start`. Fixed weights are equal unless `start` gives them.
    n_init: how many starts to compare.
    tol: the distance that may be left to the limit, in standard errors of a single row.

    X is an array, a memory map, a sparse matrix, a data frame or a dict by bare name. `y` holds a model's
    labels (0 for none, else 1 to K), or the response to its covariates. Other models ignore it.
    """

    def __init__(
        self,
        model: Model | str | Path = "gaussian",
        n_components: int | Iterable[int] | None = None,
        start: Mapping[str, Any] | None = None,
        iterations: int | None = None,
        *,
        constants: Mapping[str, Any] | None = None,
        fixed: Collection[str] = (),
        n_init: int = Search.restarts,
        tol: float = Search.tolerance,
        max_iter: int = Search.most_steps,
        random_state: Any = 0,
    ) -> None:
        self.model, self.n_components, self.start, self.iterations = model, n_components, start, iterations
        self.constants, self.fixed, self.random_state = constants, fixed, random_state
        self.n_init, self.tol, self.max_iter = n_init, tol, max_iter

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        model, seed = load_model(self.model), self.random_state
        data = bind(model, X, y, self.constants)
        self.result_ = result = fit_mixture(
            model,
            data,
            self.n_components,
            start=self.start,
            iterations=self.iterations,
            weights=sample_weight,
            fixed=[self.fixed] if isinstance(self.fixed, str) else self.fixed,
            seed=seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed,
            search=Search(self.n_init, self.tol, self.max_iter),
        )
        self.parameters_, self.weights_ = result.parameters, result.parameters[bare_name(model.weight)]
        self.log_likelihood_, self.history_ = result.log_likelihood, np.array(result.history)
        self.n_components_, self.candidates_ = result.components, dict(result.candidates)
        self.n_iter_ = self.iterations_ = result.iterations
        self.converged_, self.warnings_ = result.converged, list(result.warnings)
        self.constants_ = {name: data[name] for name in data.keys() - {*map(bare_name, row_symbols(model))}}
        self.needs_response_ = y is not None and len(model.data) > 1 and not model.labels
        self._remember_columns(X)
        for message in result.warnings:
            warnings.warn(message, FitWarning, stacklevel=2)
        return self

    def _remember_columns(self, X: Any) -> None:
        if hasattr(self, "feature_names_in_"):
            delattr(self, "feature_names_in_")
        if not isinstance(X, Mapping):
            self.n_features_in_ = int(np.prod(np.shape(X)[1:]))
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, dtype=object)

    def _bound(self, X: Any, y: Any) -> dict[str, Any]:
        check_is_fitted(self)
        model = self.result_.model
        if self.needs_response_ and y is None:
            raise InputError(
                "A row's component and density depend on its response.\nPass y too, as in `fit`."
            )
        if hasattr(self, "feature_names_in_") and hasattr(X, "columns"):
            # By name, in whatever order they come.
            label = bare_name(model.labels.symbol) if model.labels else None
            if missing := [
                name for name in self.feature_names_in_ if name not in X.columns and name != label
            ]:
                raise InputError(f"X lacks columns that the fit had: {abridged(missing)}.")
            X = X[[name for name in self.feature_names_in_ if name in X.columns]]
        return bind(model, X, y, self.constants_)

    def predict_proba(self, X: Any, y: Any = None) -> Array:
        """The responsibilities, N × K."""
        data = self._bound(X, y)
        return self.result_.responsibilities(data)

    def predict(self, X: Any, y: Any = None) -> Array:
        """Each row's likeliest component, counted from 0."""
        return np.asarray(self.predict_proba(X, y).argmax(axis=1))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Array:
        return self.fit(X, y, sample_weight).predict(X, y)

    def score_samples(self, X: Any, y: Any = None) -> Array:
        """Each row's term of the log-likelihood."""
        data = self._bound(X, y)
        return self.result_.log_densities(data)

    def _total(self, X: Any, y: Any, sample_weight: Any) -> tuple[float, float]:
        scores = self.score_samples(X, y)
        weights = (
            np.ones(len(scores)) if sample_weight is None else checked_weights(sample_weight, len(scores))
        )
        return float(weights[weights > 0] @ scores[weights > 0]), float(weights.sum())

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of a row."""
        total, rows = self._total(X, y, sample_weight)
        return total / rows

    def bic(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        total, rows = self._total(X, y, sample_weight)
        return self.result_.free_parameters * log(rows) - 2 * total

    def aic(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        total, _ = self._total(X, y, sample_weight)
        return 2 * self.result_.free_parameters - 2 * total

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """In a notebook, a fitted mixture shows its parameters."""
        if not hasattr(self, "result_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/markdown": self._repr_markdown_()}

    def _repr_markdown_(self) -> str | None:
        return self.result_._repr_markdown_() if hasattr(self, "result_") else None

    def _repr_html_(self) -> None:
        """None, since a notebook would show scikit-learn's diagram instead of the parameters."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.one_d_array = True
        return tags
