"""From templates to a folder, in the same way whatever is being rendered."""
