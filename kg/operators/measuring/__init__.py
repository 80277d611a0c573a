"""What distance measures are built from: arrays of values, and the kinds of blocking keys."""
