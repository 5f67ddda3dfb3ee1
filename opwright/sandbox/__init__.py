"""The confined process that runs generated code (`child/`), and the parent's side of it."""
