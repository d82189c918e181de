"""Choice of the torch device."""

import os

import numpy as np
import torch

from .errors import InputError


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, or the best available one. Refuse a device that torch cannot use."""
    best = torch.accelerator.current_accelerator(check_available=True)
    if name is None:
        return best or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise InputError(f"--device {name} is not a device. Use cpu, cuda, cuda:1 or the like.") from None
    if device.type != "cpu":
        count = torch.accelerator.device_count() if best and best.type == device.type else 0
        if (device.index or 0) >= count:
            reason = f" {why_no_gpu()}" if device.type == "cuda" and not count else ""
            raise InputError(f"--device {name} is not available: torch sees {count} {device.type} device(s).{reason}")
    return device


def has_native_bf16(device: torch.device) -> bool:
    """Return whether the device computes in bf16 itself. Emulated, bf16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def gpu_count() -> int:
    """Return the number of usable CUDA devices. `device_count` alone also counts those whose driver is too old."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def require_gpus(option: str) -> int:
    """Return the number of usable CUDA devices, and refuse the command-line `option` if there is none."""
    if count := gpu_count():
        return count
    raise InputError(f"{option} asks for GPUs, but torch sees none. {why_no_gpu()} Add --device cpu to use the CPU.")


def why_no_gpu() -> str:
    """Return a sentence that says why torch has no CUDA device."""
    if not torch.backends.cuda.is_built():
        return f"torch {torch.__version__} was built without CUDA."
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "CUDA_VISIBLE_DEVICES hides all GPUs."
    try:
        torch.cuda.init()
    except RuntimeError as error:  # only starting CUDA tells a missing driver from one that is too old
        cause = str(error).strip().partition(". ")[0].rstrip(".")
        return f"torch {torch.__version__} needs a driver for CUDA {torch.version.cuda}, and reports: {cause}."
    return "CUDA starts, but lists no device."


def on_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """Return the array as a tensor on `device`, without making the host wait for a GPU."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":  # a copy from ordinary memory would make the host wait
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
