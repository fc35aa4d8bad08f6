"""Further charts of a run, which a lesson can show in place of the usual two."""
