"""StepMix's latent class model for binary data: derive validate bernoulli bernoulli_stepmix.py"""

from stepmix.stepmix import StepMix


class Started(StepMix):
    """StepMix has no option for a start, so this replaces its random one."""

    def _initialize_parameters(self, X, random_state):
        self.set_parameters(self.start)


def at(params, **options):
    mixture = Started(len(params["pi"]), measurement="bernoulli", progress_bar=0, **options)
    mixture.start = {
        "weights": params["pi"],
        "measurement": {"pis": params["mu"]},
        "measurement_in": params["mu"].shape[1],
    }
    mixture._check_initial_parameters(None)  # which `fit` would do
    mixture.set_parameters(mixture.start)
    return mixture


def e_step(X, params):
    return at(params).predict_proba(X)


def log_likelihood(X, params):
    return at(params).score(X) * len(X)


def fit(X, start, iterations):
    mixture = at(start, max_iter=iterations, abs_tol=0, rel_tol=0).fit(X)
    fitted = mixture.get_parameters()
    return {
        "pi": fitted["weights"],
        "mu": fitted["measurement"]["pis"],
        "log_likelihood": mixture.lower_bound_ * len(X),
    }
