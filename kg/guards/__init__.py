"""What a task may reach: hosts and paths."""
