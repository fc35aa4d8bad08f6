"""The Concentration view: where a confidence interval comes from."""
