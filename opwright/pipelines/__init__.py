"""Jobs: many steps in one file, which are planned, run, checked, traced and repaired."""
