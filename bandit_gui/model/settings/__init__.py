"""The kinds of bandit problem, a folder for each."""
