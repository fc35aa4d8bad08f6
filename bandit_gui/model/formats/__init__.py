"""Files: experiments, saved work, presets, tables of data and tables of results."""
