"""Projects, tasks, rule trees, paths and errors: plain data, no I/O."""
