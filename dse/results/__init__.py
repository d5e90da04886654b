"""What a measurement gives: rows, their columns, their files, their area and their ranking."""
