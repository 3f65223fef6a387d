"""How a model fares on labelled rows."""
