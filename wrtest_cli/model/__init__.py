"""The fitted pipeline, as plain data that pickles."""
