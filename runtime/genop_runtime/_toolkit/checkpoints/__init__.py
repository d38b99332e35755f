"""Reading and writing checkpoints, and replacing saved files safely."""
