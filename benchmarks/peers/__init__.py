"""The scripts that a user would write instead of wrtest."""
