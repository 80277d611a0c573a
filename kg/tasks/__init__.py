"""Custom tasks: the steps of a workflow that are neither transforms nor linking tasks."""
