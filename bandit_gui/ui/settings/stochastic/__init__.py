"""The editor of stochastic arms, and the chart of their regret."""
