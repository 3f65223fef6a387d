"""Control charts: each turns the scores of many tracks into verdicts by one kind of rule. One file a kind."""
