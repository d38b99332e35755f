"""What a generated function needs: ops, tensors, scopes and the backend interface."""
