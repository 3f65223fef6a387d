"""The model and its rule: from rows to scores, decisions and alarms."""
