"""What the blocks share, and a stand-in host. The engine never imports `lib` or `app`."""
