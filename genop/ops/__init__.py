"""Reading OpDefs and ApiDefs into a frozen model of each op."""
