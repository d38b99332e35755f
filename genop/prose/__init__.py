"""The ops' documentation: finding it, and making it read well in any output."""
