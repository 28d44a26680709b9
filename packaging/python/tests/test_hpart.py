"""Tests of the installed package. They need two devices, as HPART_DEVICES=0,0 gives."""

import collections
import gc
import subprocess
import sys
import tempfile
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import hpart

SOURCE = """
typedef struct { char tag; float3 at; union { int whole; float real; }; } body;

kernel void saxpy(float a, global const float *x, global float *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

kernel void mixed(global body *b, global const float3 *push, uchar tag, int3 v, local int *room,
                  global void *unused)
{
    size_t i = get_global_id(0);
    room[get_local_id(0)] = v.z * SCALE;
    barrier(CLK_LOCAL_MEM_FENCE);
    b[i].tag = tag;
    b[i].at += push[i];
    b[i].whole = room[0];
}

kernel void shift(read_only image2d_t in, sampler_t s, global float *out)
{
    int x = get_global_id(0), y = get_global_id(1);
    out[y * get_global_size(0) + x] = read_imagef(in, s, (int2)(x + 1, y)).x;
}
"""


class Launches(unittest.TestCase):
    program: hpart.Program
    context: hpart.Context

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = hpart.Program(SOURCE, defines={"SCALE": "(1 + 2)"})
        cls.context = hpart.Context(split=(25, 75))
        cls.addClassCleanup(cls.context.close)

    def test_arrays_are_updated_in_place_uncopied(self) -> None:
        x = np.arange(1 << 20, dtype=np.float32)
        x.flags.writeable = False
        whole = np.ones(x.size + 2, np.float32)
        tracemalloc.start()
        report = self.context.run(self.program, "saxpy", x.size, 2, x, whole[1:-1])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, x.nbytes // 8)
        np.testing.assert_array_equal(whole, np.concatenate([[1], 2 * x + 1, [1]]))
        self.assertEqual([round(device.share) for device in report.devices], [25, 75])

    def test_the_back_end_can_be_pinned(self) -> None:
        for backend in "native", "opencl":
            with hpart.Context(devices="0", cpu=backend) as context:
                y = np.ones(64, np.float32)
                report = context.run(self.program, "saxpy", y.size, 2, np.ones_like(y), y)
            np.testing.assert_array_equal(y, 3)
            self.assertEqual(report.devices[0].backend, backend)

    def test_structs_vectors_and_local_memory(self) -> None:
        bodies = np.zeros(8, self.program.dtype("mixed", "b"))
        push = np.arange(32, dtype=np.float32).reshape(8, 4)
        self.context.run(self.program, "mixed", 8, bodies, push, 7, (1, 2, 5), 2, None, local_size=2)
        np.testing.assert_array_equal(bodies["tag"], 7)
        np.testing.assert_array_equal(bodies["at"][:, :3], push[:, :3])
        np.testing.assert_array_equal(bodies["anonymous 2"]["whole"], 15)

    def test_fields_in_another_order_are_refused(self) -> None:
        program = hpart.Program("""
            typedef struct { int low, high; } span;
            typedef struct { span rows[2]; float2 at; } box;
            kernel void k(global box *b, span s) { b->rows[1].high = s.high - s.low; }""")

        def boxes(rows: str, at: str) -> "np.ndarray[Any, Any]":
            row, point = [(name, "i4") for name in rows.split()], [(name, "f4") for name in at]
            return np.zeros(1, [("rows", row, 2), ("at", point)])

        swapped = collections.namedtuple("swapped", "high low")
        for wrong, span, name in [
            (boxes("high low", "xy"), (1, 5), "high"),
            (boxes("low high", "yx"), (1, 5), "y"),
            (boxes("low high", "xy"), np.array((5, 1), [("high", "i4"), ("low", "i4")])[()], "high"),
            (boxes("low high", "xy"), swapped(5, 1), "high"),
        ]:
            with self.assertRaisesRegex(TypeError, f"field '{name}' is "):
                self.context.run(program, "k", 1, wrong, span)
        for right in boxes("low high", "xy"), boxes("first last", "uv"):
            self.context.run(program, "k", 1, right, (1, 5))
            np.testing.assert_array_equal(right.view("i4"), [0, 0, 0, 4, 0, 0])

    def test_images(self) -> None:
        pixels = np.arange(6, dtype=np.float32).reshape(2, 3)
        out = np.zeros_like(pixels)
        self.context.run(self.program, "shift", (3, 2), hpart.Image(pixels, "r"), hpart.Sampler(), out)
        np.testing.assert_array_equal(out, [[1, 2, 2], [4, 5, 5]])

    def test_errors_name_the_argument(self) -> None:
        x, y = np.ones(8, np.float32), np.zeros(8, np.float32)
        bodies, push = np.zeros(8, self.program.dtype("mixed", "b")), np.zeros((8, 4), np.float32)
        good: dict[str, dict[str, object]] = {
            "saxpy": {"a": 1, "x": x, "y": y},
            "mixed": {"b": bodies, "push": push, "tag": 0, "v": (0, 0, 0), "room": 1, "unused": None},
        }
        for kernel, name, value, error, text in [
            ("saxpy", "x", x.astype(np.float64), TypeError, "array of float32, and got one of float64"),
            ("saxpy", "x", x.astype(np.int32), TypeError, "int32"),
            ("saxpy", "x", x.astype(">f4"), TypeError, ">f4"),
            ("saxpy", "x", list(x), TypeError, "NumPy array"),
            ("saxpy", "y", np.zeros(16, np.float32)[::2], ValueError, "not C-contiguous"),
            ("saxpy", "y", np.zeros((2, 4), np.float32).T, ValueError, "not C-contiguous"),
            ("saxpy", "y", np.frombuffer(bytes(32), np.float32), ValueError, "read-only"),
            ("saxpy", "a", "1", TypeError, "got str"),
            ("saxpy", "a", 1e300, ValueError, "out of range"),
            ("mixed", "b", push, TypeError, "tag"),
            ("mixed", "push", np.zeros((8, 3), np.float32), ValueError, "room of 4"),
            ("mixed", "push", np.zeros(33, np.float32), ValueError, "whole elements"),
            ("mixed", "tag", 256, ValueError, "out of range"),
            ("mixed", "tag", 1.5, TypeError, "got float"),
            ("mixed", "v", (1, 2), TypeError, "3 values"),
            ("mixed", "room", -1, ValueError, "-1"),
            ("mixed", "unused", np.array([None]), TypeError, "objects"),
        ]:
            with self.subTest(text), self.assertRaisesRegex(error, f"argument {name}: .*{text}"):
                self.context.run(self.program, kernel, 8, *(good[kernel] | {name: value}).values())
        with self.assertRaisesRegex(hpart.Error, "buffer y is too small"):
            self.context.run(self.program, "saxpy", 8, 1, x, y[1:])
        with self.assertRaisesRegex(TypeError, r"3 arguments \(a, x, y\)"):
            self.context.run(self.program, "saxpy", 8, x, y)
        with self.assertRaisesRegex(ValueError, "it has: saxpy"):
            self.context.run(self.program, "absent", 8)
        with self.assertRaisesRegex(ValueError, "global_size"):
            self.context.run(self.program, "saxpy", -8, 1, x, y)
        with self.assertRaisesRegex(hpart.Error, "not a percentage"):
            hpart.Context(split="half,half")
        self.context.run(self.program, "saxpy", (8, 0), 1, x, y)
        self.assertFalse(y.any())

    def test_threads_share_a_context(self) -> None:
        def work(a: int) -> float:
            x, y = np.ones(64, np.float32), np.zeros(64, np.float32)
            for _ in range(20):
                self.context.run(self.program, "saxpy", 64, a, x, y)
            return float(y.mean())

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(work, range(4))), [0, 20, 40, 60])

    def test_a_pinned_array_outlives_its_context(self) -> None:
        with hpart.Context(reproducible=True, threads=1) as context:
            row = context.zeros((2, 64), np.float32)[1]
            context.run(self.program, "saxpy", 64, 3, np.ones(64, np.float32), row)
        gc.collect()
        np.testing.assert_array_equal(row, 3)
        with self.assertRaisesRegex(hpart.Error, "closed"):
            context.zeros(1, np.float32)


class Compiling(unittest.TestCase):
    def test_diagnostics(self) -> None:
        with self.assertRaisesRegex(hpart.Error, r"k\.cl:2:\d+: error: .*missing"):
            hpart.Program("\nkernel void k(global int *x) { *x = missing; }", name="k.cl")
        with self.assertWarnsRegex(UserWarning, "careful"):
            hpart.Program("#warning careful\nkernel void k(void) {}")
        with self.assertRaisesRegex(ValueError, "null character"):
            hpart.Program("kernel void k(void) {}\0")

    def test_folders_and_defines_stay_text(self) -> None:
        with tempfile.TemporaryDirectory(suffix=' a"b\\') as folder:
            Path(folder, "wide.h").write_text("typedef double real;")
            program = hpart.Program(
                "#include HEADER\nkernel void k(global real *x, T y) {}",
                defines={"HEADER": '"wide.h"'},
                include_dirs=[folder],
                options='-D "T=unsigned short"',
            )
        self.assertEqual((program.dtype("k", "x"), program.dtype("k", "y")), (np.float64, np.uint16))

    def test_defines_that_switch_something_on(self) -> None:
        source = "#if A\ntypedef int T;\n#else\ntypedef float T;\n#endif\nkernel void k(T x) {}"
        for value, dtype in [(True, "i4"), (np.True_, "i4"), (None, "i4"), (np.False_, "f4")]:
            with self.subTest(value=value):
                self.assertEqual(hpart.Program(source, defines={"A": value}).dtype("k", "x"), dtype)

    def test_a_process_may_fork_after_the_import(self) -> None:
        script = """
import os, hpart
if os.fork() == 0:
    hpart.Program("kernel void k(void) {}")
    os._exit(0)
assert os.wait()[1] == 0
"""
        subprocess.run([sys.executable, "-c", script], check=True)
