"""Tests of what people give a program: options as they write them, Ctrl-C and a low limit."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np

import hpart

SOURCE = '#include "b.h"\nkernel void f(global int *y) { y[get_global_id(0)] = A + B + C; }'

# Each program prints a line just before the launch that never ends.
PRELUDE = """
import sys, time, numpy as np, hpart
program = hpart.Program('''kernel void spin(global int *y) {
    uint x = 0;
    for (ulong i = 0, n = (ulong)y[0] << 60; i < n; i++) x = x * x + i;
    y[0] = x;
}''')
context = hpart.Context(devices="0")
y = np.zeros(1, np.int32)
def ready():
    y[0] = 1
    print("ready", flush=True)
context.run(program, "spin", 1, y)
"""


class Spellings(unittest.TestCase):
    def test_options_as_for_pyopencl(self) -> None:
        with tempfile.TemporaryDirectory(suffix=" a blank") as folder:
            Path(folder, "b.h").write_text("#define B 20")
            programs = [
                hpart.Program(SOURCE, options=["-DA=1 -D C=300", "-I", include])
                for include in (folder, Path(folder), f'"{folder}"')
            ]
        for program, split in zip(programs, ["50,50", "50%, 50%", np.array([50.0, 50.0])], strict=True):
            y = np.zeros(4096, np.int32)
            with hpart.Context(devices=[0, 0], split=split) as context:
                report = context.run(program, "f", y.shape, y, local_size=None, offset=None)
            self.assertEqual(set(y), {321})
            self.assertEqual([device.share for device in report.devices], [50, 50])

    def test_off_names_no_file(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            script = PRELUDE + 'for _ in range(100): context.run(program, "spin", 1, y)\ncontext.close()'
            environment = os.environ | {"HPART_LEARNED": "off", "PYTHONPATH": os.pathsep.join(sys.path)}
            subprocess.run([sys.executable, "-c", script], cwd=folder, env=environment, check=True)
            self.assertEqual(os.listdir(folder), [])

    def test_too_little_address_space_is_an_exception(self) -> None:
        script = """
import hpart, resource
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, [used + (200 << 20)] * 2)
hpart.Context()
"""
        ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
        self.assertIn("Error: ulimit -v leaves too little address space", ended.stderr)


class Interrupts(unittest.TestCase):
    def interrupt(self, script: str) -> tuple[int, str]:
        """Return the status and the output of a program that gets one Ctrl-C."""
        handler = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        command = [sys.executable, "-c", handler + PRELUDE + script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as child:
            try:
                assert child.stdout
                self.assertEqual(child.stdout.readline(), "ready\n")
                time.sleep(0.5)  # for it to enter the library
                child.send_signal(signal.SIGINT)
                output, _ = child.communicate(timeout=60)
            finally:
                child.kill()
        return child.returncode, output

    def test_a_launch_raises_keyboard_interrupt(self) -> None:
        status, output = self.interrupt("""
try:
    with context:
        ready()
        context.run(program, "spin", 1, y)
except KeyboardInterrupt:
    sys.exit(3)
""")
        self.assertEqual((status, output), (3, ""))

    def test_queued_launches_do_not_hold_the_program(self) -> None:
        for waiting in "context.wait()", "a.get()", "time.sleep(600)", "del a":
            with self.subTest(waiting):
                queued = 'a = context.array([1], "i4"); context.submit(program, "spin", 1, a); ready(); '
                status, output = self.interrupt(queued + waiting)
                self.assertEqual(status, -signal.SIGINT)
                self.assertIn("KeyboardInterrupt", output)

    def test_short_launches_do_not_speak_for_larger_ones(self) -> None:
        warm_up = """
hpart._interrupt.SHORT = 600
count = hpart.Program('''kernel void spin(global uint *y, long n) {
    uint x = 0;
    for (ulong i = 0; i < (n + get_global_size(0) - 2) << 40; i++) x = x * x + i;
    y[get_global_id(0)] = x;
}''')
a = context.array([0] * 64, "u4")
for _ in range(50):
    context.run(count, "spin", 1, a, 1)
    context.submit(count, "spin", 1, a, 1)
    context.wait()
ready()
"""
        for call in (
            'context.run(count, "spin", 64, a, 1)',
            'context.run(count, "spin", 1, a, 1000)',
            'context.run(program, "spin", 1, y)',
            'context.submit(count, "spin", 1, a, 1000); context.wait()',
        ):
            with self.subTest(call):
                ended = self.interrupt(f"{warm_up}try: {call}\nexcept KeyboardInterrupt: sys.exit(3)")
                self.assertEqual(ended, (3, ""))

    def test_a_launch_that_was_always_short_ends_too(self) -> None:
        status, output = self.interrupt("""
hpart._interrupt.SHORT = 600
for _ in range(50): context.run(program, "spin", 1, y)
ready()
context.run(program, "spin", 1, y)
""")
        self.assertEqual(status, -signal.SIGINT)
        self.assertIn("a call of hpart that did not return", output)


if __name__ == "__main__":
    unittest.main()
