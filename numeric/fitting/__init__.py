"""One fitter for every model: `passes` over the data, `starts`, `convergence`, and a `diagnosis` of the result."""

from numeric.fitting.fit import fit_mixture
from numeric.fitting.fitter import Search
from numeric.fitting.result import Fit, FitWarning

__all__ = ["Fit", "FitWarning", "Search", "fit_mixture"]
