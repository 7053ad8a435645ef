"""The replay buffer: a ring of transitions, one tensor a field."""

import torch

from netsim_agents.training.modules import Batch


class Replay:
    def __init__(self, capacity: int, device: torch.device) -> None:
        self.capacity, self.device = capacity, device
        self.fields: Batch = {}
        self.added = 0

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    def add(self, transitions: Batch) -> None:
        count = len(transitions["reward"])
        rows = torch.arange(self.added, self.added + count, device=self.device) % self.capacity
        for name, values in transitions.items():
            if name not in self.fields:
                self.fields[name] = torch.zeros(self.capacity, *values.shape[1:], device=self.device)
            self.fields[name][rows] = values.to(self.device)
        self.added += count

    def sample(self, count: int, generator: torch.Generator) -> Batch:
        rows = torch.randint(len(self), (count,), generator=generator).to(self.device)
        return {name: values.index_select(0, rows) for name, values in self.fields.items()}
