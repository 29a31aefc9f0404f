"""A stand-in for CUDA graphs on the CPU, with the limits that make a captured step go wrong.

Recording leaves memory as it was and refuses to read a value. A replay runs no Python of the
step: it repeats the recorded operations, with their recorded numbers, on the recorded memory.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

WAITS_FOR_THE_DEVICE = ("_local_scalar_dense", "nonzero", "masked_select", "unique", "equal")


def written_by(operation, args, kwargs):
    given = dict(zip((a.name for a in operation._schema.arguments), args, strict=False)) | kwargs
    names = (a.name for a in operation._schema.arguments if a.alias_info and a.alias_info.is_write)
    return [t for t in tree_leaves([given.get(name) for name in names]) if t is not None]


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls, self.overwritten, self.replays = [], [], 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        assert not any(name in operation.name() for name in WAITS_FOR_THE_DEVICE), operation
        assert "lift_fresh" not in operation.name(), "a tensor was made from the host's data"
        written = written_by(operation, args, kwargs)
        self.overwritten += [(tensor.detach(), tensor.detach().clone()) for tensor in written]
        result = operation(*args, **kwargs)
        if not operation.is_view and operation.namespace == "aten":
            self.calls.append((operation, args, kwargs, [] if written else tree_leaves(result)))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        for operation, args, kwargs, outputs in self.calls:
            for own, new in zip(outputs, tree_leaves(operation(*args, **kwargs)), strict=False):
                if isinstance(own, torch.Tensor):
                    own.data.copy_(new)


@contextmanager
def recording(graph, pool, stream):
    with graph:
        yield
    for tensor, before in reversed(graph.overwritten):
        tensor.data.copy_(before)


def fake_cuda(monkeypatch):
    """Patch what `Captured` calls. Gives the list that its graphs are added to."""
    graphs, stream = [], SimpleNamespace(wait_stream=lambda other: None)
    fakes = {
        "CUDAGraph": lambda: graphs.append(Graph()) or graphs[-1],
        "graph": recording,
        "graph_pool_handle": tuple,
        "Stream": lambda device: stream,
        "current_stream": lambda: stream,
        "stream": nullcontext,
        "device": nullcontext,
    }
    torch_there = SimpleNamespace(cuda=SimpleNamespace(**fakes))
    monkeypatch.setattr("fgtyping.training.capture.torch", torch_there)
    return graphs
