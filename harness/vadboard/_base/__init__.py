"""What every layer needs: errors, notes, limits, and reading and writing files."""
