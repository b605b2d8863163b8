"""One fitter for every model: `passes` over the data, `starts`, `convergence` and `diagnosis`."""

from numeric.fitting.fit import fit_mixture
from numeric.fitting.result import Fit, FitWarning
from numeric.fitting.selection import Search

__all__ = ["Fit", "FitWarning", "Search", "fit_mixture"]
