"""The engine as an environment, for learners from other libraries."""
