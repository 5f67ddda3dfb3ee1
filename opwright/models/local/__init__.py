"""The embedded model: `local/<hub name or folder>`, run by mistralrs in a process of its own."""
