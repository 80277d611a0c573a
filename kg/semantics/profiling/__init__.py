"""What the values of a dataset are like: types, gaps, distributions and keys."""
