"""What everything else needs: errors, dtypes, paths and small general tools."""
