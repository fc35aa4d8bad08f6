"""The stochastic setting in the window."""
