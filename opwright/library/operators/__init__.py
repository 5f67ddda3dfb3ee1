"""Each file ends with ABOUT, a literal that `opwright.library.builtin` reads and cuts off."""
