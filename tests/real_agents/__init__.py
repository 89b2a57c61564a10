"""The real CLIs, each in a sandbox with a scripted model. `.ci/real-agents` runs these tests."""
