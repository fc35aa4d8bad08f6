"""K arms with independent rewards, judged by pseudo-regret."""
