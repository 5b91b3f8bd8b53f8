"""Fitting the constants that depend on the network: the last step of training."""
