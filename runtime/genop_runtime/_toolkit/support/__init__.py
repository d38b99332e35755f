"""Small tools and tables that several parts of the toolkit share."""
