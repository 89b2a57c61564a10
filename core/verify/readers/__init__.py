"""One small reader for each tool, all yielding a `Report`. `dispatch` is the way in."""
