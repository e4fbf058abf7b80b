"""A stand-in for a GPU. Its tensors compute on the CPU, but mix with the CPU's only where CUDA's may."""

from functools import partial
from importlib import import_module

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from dataset_prep.opinions import encoder
from recbole_fine.bridge.config import PlainConfig

DEVICE = torch.device("meta")
aten = torch.ops.aten
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        remote = cls._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        remote.held = held
        return remote

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})

    def tolist(self):
        return self.held.tolist()


def dispatch(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
    remote = any(isinstance(tensor, Remote) for tensor in tensors)
    if any(tensor.is_meta and not isinstance(tensor, Remote) for tensor in tensors):
        raise RuntimeError(f"{operation} got a real meta tensor, and would give arbitrary numbers")
    if operation.overloadpacket in INDEXING and isinstance(args[0], Remote):
        tensors = [leaf for leaf in args[2:] if torch.is_tensor(leaf)]  # the indexes may be on the CPU
    if operation is aten.copy_.default:
        remote = isinstance(args[0], Remote)
    elif remote and any(tensor.dim() and not isinstance(tensor, Remote) for tensor in tensors):
        raise RuntimeError(f"{operation} got tensors on two devices")
    if kwargs.get("device") is not None:
        remote, kwargs = kwargs["device"] == DEVICE, kwargs | {"device": torch.device("cpu")}
    held_args, held_kwargs = tree_map_only(Remote, lambda tensor: tensor.held, (args, kwargs))
    result = operation(*held_args, **held_kwargs)
    if not remote:
        return result
    return return_and_correct_aliasing(operation, args, kwargs, tree_map_only(torch.Tensor, Remote, result))


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


class Constructors(TorchFunctionMode):
    """These two would make a real meta tensor, which has no values."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and kwargs.get("device") == DEVICE:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        return function(*args, **kwargs)


@pytest.fixture
def gpu(monkeypatch):
    def init_device(config):
        config.final_config_dict.update(single_spec=True, local_rank=0, device=DEVICE)

    monkeypatch.setattr(PlainConfig, "_init_device", init_device)
    monkeypatch.setattr(encoder, "hardware", lambda: (DEVICE, torch.float32))
    monkeypatch.setitem(encoder._TOKENS_A_PASS, DEVICE.type, encoder._TOKENS_A_PASS["cuda"])
    # What torch allows on CUDA and not on the meta device.
    off = partial(torch.autocast, "cpu", enabled=False)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: off())
    monkeypatch.setattr(import_module("torch.optim.adam"), "_device_dtype_check_for_fused", lambda _: None)
    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", lambda *_, **__: None)
    with Constructors(), Operations():
        yield DEVICE
