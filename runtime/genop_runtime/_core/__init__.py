"""What generated functions use: ops, tensors, scopes and the backend interface."""
