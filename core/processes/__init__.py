"""Which processes belong to a project's agents and gates, and how they are ended."""
