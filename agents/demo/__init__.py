"""`loopdeck demo`: a scripted agent at work on a scratch project."""
