"""Run OpenCL C kernels on NumPy arrays, split over the devices of a machine.

program = hpart.Program("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
with hpart.Context() as context:
    context.run(program, "twice", x.size, x)
"""

from ._arguments import Image, Sampler
from ._context import Context, DeviceReport, Report
from ._library import DataLostError, Error, NoDeviceError
from ._program import Program

__all__ = [
    "Context",
    "DataLostError",
    "DeviceReport",
    "Error",
    "Image",
    "NoDeviceError",
    "Program",
    "Report",
    "Sampler",
]
