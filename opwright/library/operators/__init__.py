"""Each file ends with ABOUT, a literal that `opwright.library.catalog` reads and cuts off."""
