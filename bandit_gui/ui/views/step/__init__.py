"""The Step view: one run, round by round."""
