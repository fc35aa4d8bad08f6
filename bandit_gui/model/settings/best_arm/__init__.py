"""Naming the best of K arms, within a budget or with a given confidence."""
