"""Results outside the window: rows for pandas, and tables and charts for notebooks and pages."""
