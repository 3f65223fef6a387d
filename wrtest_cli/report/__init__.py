"""What people see: tables, JSON, progress and plots."""
