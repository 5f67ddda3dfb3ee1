"""`apply`: operators over a whole dataset, in chunks, with rejects and resume."""
