"""Run OpenCL C kernels on NumPy arrays, split over the devices of a machine.

program = hpart.Program("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
with hpart.Context() as context:
    context.run(program, "twice", x.size, x)
"""

from ._arguments import Image, Sampler
from ._array import Array
from ._context import Context
from ._job import Job, Times
from ._library import DataLostError, Error, NoDeviceError
from ._program import Program, Variant
from ._reports import BufferReport, DeviceReport, Energy, Meter, Report, Traffic

__all__ = [
    "Array",
    "BufferReport",
    "Context",
    "DataLostError",
    "DeviceReport",
    "Energy",
    "Error",
    "Image",
    "Job",
    "Meter",
    "NoDeviceError",
    "Program",
    "Report",
    "Sampler",
    "Times",
    "Traffic",
    "Variant",
]
