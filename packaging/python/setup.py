"""Marks a wheel that carries libhpart as being for this platform alone."""

import sysconfig
from pathlib import Path

from setuptools import setup

bundled = Path(__file__).with_name("hpart").joinpath("libhpart.so.1").exists()
setup(options={"bdist_wheel": {"plat_name": sysconfig.get_platform()}} if bundled else {})
