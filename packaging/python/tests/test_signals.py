"""Tests of the library beside Python's own handling of signals."""

import subprocess
import sys
import unittest

# It takes faulthandler's stack away, as the interpreter does before it frees the last objects.
SCRIPT = """
import ctypes, hpart
class Stack(ctypes.Structure):
    _fields_ = [("start", ctypes.c_void_p), ("flags", ctypes.c_int), ("size", ctypes.c_size_t)]
libc, disabled, stack = ctypes.CDLL(None), 2, Stack()
source = "kernel void f(global int *y) { y[0] = 1; }"
program = hpart.Program(source)
assert libc.sigaltstack(ctypes.byref(Stack(flags=disabled)), None) == 0
del program
assert libc.sigaltstack(None, ctypes.byref(stack)) == 0
print(stack.flags & disabled)
"""


class SignalStacks(unittest.TestCase):
    @unittest.skipUnless(sys.platform == "linux", "the script has Linux's layout of stack_t")
    def test_a_thread_that_loses_its_stack_gets_another(self) -> None:
        output = subprocess.check_output([sys.executable, "-X", "faulthandler", "-c", SCRIPT], text=True)
        self.assertEqual(output, "0\n")
