"""The desktop application: a folder per view, plus shared charts, widgets and commands."""
