"""K arms with independent rewards: the arms, their changes over time, and regret bounds."""
