"""What generated functions take and return: scopes, tensors, operations and graphs.

These refer to each other, and so are the binding's one import cycle.
"""
