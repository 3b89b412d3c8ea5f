"""What every layer needs: errors, files, parameters and progress."""
