"""Importing this gives PyTorch the device `mojo`, of torch-mojo-backend."""

from torch_mojo_backend import register_mojo_devices

register_mojo_devices()
