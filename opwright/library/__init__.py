"""The reference operators, one self-contained file each, and their ranking."""
