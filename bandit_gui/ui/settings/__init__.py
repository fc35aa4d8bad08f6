"""The editor and charts of each kind of bandit problem."""
