"""What is built on the binding. Generated op functions need none of it."""
