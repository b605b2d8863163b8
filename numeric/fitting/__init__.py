"""One fitter for every model: `passes` over the data, `starts`, `convergence` and `diagnosis`."""

from numeric.fitting.fit import fit_mixture
from numeric.fitting.fitter import Search
from numeric.fitting.result import Fit, FitWarning

__all__ = ["Fit", "FitWarning", "Search", "fit_mixture"]
