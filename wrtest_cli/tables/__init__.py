"""The user's table: what its cells mean, which columns count, and which rows belong to which hypothesis."""
