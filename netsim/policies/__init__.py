"""Who forwards and who jams: the actor and planner interfaces, and the policies that need no training."""
