"""Everything that is fitted to data: the bundle, and the networks of the `builtin` detector."""
