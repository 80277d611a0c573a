"""The functions of `import sericin`, which the command line calls too. They act with their user's own rights."""
