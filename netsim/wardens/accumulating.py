from netsim.wardens.likelihood import Likelihood


class Accumulating(Likelihood):
    """Adds up each hop's log-likelihood ratios over a whole message or window, and decides at its end."""

    adds_up, is_likelihood_ratio = True, True
