"""Tests of managed arrays, the queue, variants and adoption. They need two devices, as test_hpart does."""

import copy
import ctypes
import gc
import queue
import subprocess
import sys
import threading
import types
import unittest
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hpart

SOURCE = """
kernel void add(int a, global const int *x, global int *y)
{
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}
"""
N = 1024


class Managed(unittest.TestCase):
    program: hpart.Program
    context: hpart.Context

    @classmethod
    def setUpClass(cls) -> None:
        cls.program = hpart.Program(SOURCE)
        cls.context = hpart.Context(split=(25, 75), discrete=True, adapt="off")
        cls.addClassCleanup(cls.context.close)

    def setUp(self) -> None:
        self.ramp = np.arange(N, dtype=np.int32)
        self.x, self.y = self.context.array(self.ramp), self.context.managed_zeros(N, np.int32)

    def add(self, a: int = 1) -> None:
        self.context.submit(self.program, "add", N, a, self.x, self.y)

    def test_data_stays_until_it_is_asked_for(self) -> None:
        self.context.run(self.program, "add", N, 1, self.x, self.y)
        before = self.context.traffic()
        for _ in range(4):
            self.add()
        self.context.wait()
        for old, new in zip(before, self.context.traffic(), strict=True):
            self.assertEqual((new.bytes_in, new.bytes_out), (old.bytes_in, old.bytes_out))
            self.assertEqual(new.kernels, old.kernels + 4)
        np.testing.assert_array_equal(self.y, 5 * self.ramp)

    def test_views_read_and_write_as_in_numpy(self) -> None:
        want, square = np.zeros((32, 32), np.int32), self.y.reshape(32, 32)
        indexes: list[Any] = [3, (5, 7), np.s_[4:9, 2:30], np.s_[::-3, ::2], np.s_[..., -1], np.s_[9:9], ...]
        for value, index in enumerate(indexes):
            with self.subTest(index=index):
                self.add()
                want += self.ramp.reshape(32, 32)
                np.testing.assert_array_equal(square[index].get(), want[index])
                self.add()
                want += self.ramp.reshape(32, 32)
                square[index] = want[index] = value
                self.add()
                want += self.ramp.reshape(32, 32)
                np.testing.assert_array_equal(square, want)

    def test_a_column_or_a_box_moves_alone(self) -> None:
        def moved() -> int:
            self.context.wait()
            return sum(device.bytes_in + device.bytes_out for device in self.context.traffic())

        cube, want = self.y.reshape(4, 8, 32), np.zeros((4, 8, 32), np.int32)
        for index in np.s_[..., 5], np.s_[1:4, 2:5, 8:12]:
            with self.subTest(index=index):
                self.add()
                want += self.ramp.reshape(want.shape)
                before = moved()
                np.testing.assert_array_equal(cube[index].get(), want[index])
                cube[index] = want[index] = -1
                self.add()
                want += self.ramp.reshape(want.shape)
                self.assertEqual(moved() - before, 2 * want[index].nbytes)
        np.testing.assert_array_equal(cube, want)

    def test_a_part_is_an_argument_beside_ordinary_arrays(self) -> None:
        self.context.run(self.program, "add", 24, 2, self.ramp, self.y[1000:])
        np.testing.assert_array_equal(self.y[998:1003], [0, 0, 0, 2, 4])

    def test_a_bad_assignment_loses_nothing(self) -> None:
        self.add()
        with self.assertRaises(ValueError):
            self.y[:] = [1, 2]
        np.testing.assert_array_equal(self.y, self.ramp)

    def test_remembered_arguments_are_not_mixed_up(self) -> None:
        store, y = hpart.Program("kernel void k(float a, global float *y) { *y = a; }"), np.ones(1, "f4")
        for a in (0.0, -0.0, 2, 2.0):
            self.context.run(store, "k", 1, a, y)
            self.assertEqual(y.tobytes(), np.float32(a).tobytes())
        self.add(1)
        with self.assertRaisesRegex(TypeError, "got float"):
            self.context.submit(self.program, "add", N, 1.0, self.x, self.y)
        with self.assertRaisesRegex(TypeError, "array of float32"):
            self.context.submit(store, "k", 1, 0, self.y)

    def test_borrowing(self) -> None:
        self.add()
        with self.y.borrow() as y, self.assertRaisesRegex(ValueError, "read-only"):
            y[0] = 1
        with self.y[:4].borrow(write=True) as y:
            y *= 10
            with self.assertRaisesRegex(ValueError, "argument y: the array is borrowed"):
                self.add()
        self.assertFalse(y.flags.writeable)
        self.add()
        np.testing.assert_array_equal(self.y[:5], [0, 11, 22, 33, 8])

    def test_a_lent_view_is_no_argument(self) -> None:
        def refuse(context: hpart.Context, x: object, y: object) -> None:
            with self.assertRaisesRegex(ValueError, "managed array has lent"):
                context.run(self.program, "add", 4, 1, x, y)

        with hpart.Context() as other, self.y.borrow(write=True) as y:
            kept = y[4:].view(np.uint8).view(np.int32)
            refuse(self.context, self.x, y)
            refuse(self.context, np.frombuffer(y.data, np.int32), self.ramp)
            refuse(other, self.ramp, y)
            y += 10
        refuse(self.context, self.x, kept)
        pinned = self.context.zeros(N, np.int32)
        self.context.run(self.program, "add", N, 1, self.y, pinned)
        np.testing.assert_array_equal(pinned, 10)

    def test_misuse(self) -> None:
        with self.assertRaisesRegex(TypeError, "argument x: queued work needs a managed array"):
            self.context.submit(self.program, "add", N, 1, self.ramp, self.y)
        with self.assertRaisesRegex(ValueError, "not C-contiguous"):
            self.context.submit(self.program, "add", 2, 1, self.x, self.y[::2])
        with hpart.Context() as other, self.assertRaisesRegex(ValueError, "another context"):
            other.run(self.program, "add", N, 1, self.x, self.ramp)
        with self.assertRaisesRegex(IndexError, "integers and slices"):
            self.y[[1, 2]]
        for mistake in (bool, copy.deepcopy, lambda y: y == 0, lambda y: self.context.task(print, reads=y)):
            with self.assertRaises(TypeError):
                mistake(self.y)
        with self.assertRaisesRegex(hpart.Error, "unknown adaptation"):
            hpart.Context(adapt="guess")

    def test_tasks_keep_program_order(self) -> None:
        go = threading.Event()

        def subtract(x: NDArray[np.int32], y: NDArray[np.int32]) -> None:
            go.wait()
            y[:] = 10 * y - x

        self.add()
        self.context.task(subtract, reads=[self.x], writes=[self.y])
        self.add(2)
        go.set()
        np.testing.assert_array_equal(self.y, 11 * self.ramp)

    def test_a_task_may_hold_the_last_reference(self) -> None:
        go, sums = threading.Event(), []
        self.context.task(lambda x: go.wait() and sums.append(x.sum()), reads=[self.context.array([1, 2])])
        gc.collect()
        go.set()
        self.context.wait()
        self.assertEqual(sums, [3])

    def test_a_failure_reaches_whoever_waits(self) -> None:
        self.context.task(lambda y: 1 // 0, writes=[self.y])
        self.add()
        for wait in (self.y.get, self.context.wait):
            with self.assertRaisesRegex(hpart.Error, "ZeroDivisionError") as caught:
                wait()
            self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.y[:] = 0
        self.add()
        np.testing.assert_array_equal(self.y, self.ramp)

        self.context.task(lambda: self.x.get())
        with self.assertRaisesRegex(hpart.Error, "a task cannot call hpart"):
            self.context.wait()
        with self.assertRaisesRegex(hpart.Error, "ZeroDivisionError"), hpart.Context() as other:
            other.task(lambda: 1 // 0)

    def test_tasks_end_before_the_interpreter(self) -> None:
        script = "import hpart, time; hpart.Context().task(lambda: (time.sleep(0.2), print('ran')))"
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]), b"ran\n")

    def test_assigning_a_lost_tile_mends_it(self) -> None:
        self.add()
        matrix, want = self.y.reshape(32, 32), self.ramp.reshape(32, 32).copy()
        self.context.task(lambda tile: 1 // 0, writes=[matrix[8:16, 4:12]])
        self.assertRaises(hpart.Error, self.context.wait)
        matrix[8:16, 4:12] = want[8:16, 4:12] = -1
        np.testing.assert_array_equal(matrix.get(), want)

    def test_a_failure_that_nobody_waits_for_is_a_warning(self) -> None:
        for ending in ("", "import time; time.sleep(0.2); del c; gc.collect(); os._exit(0)"):
            script = f"import gc, os, hpart; c = hpart.Context(); c.task(lambda: 1 // 0); {ending}"
            ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
            self.assertRegex(ended.stderr, "nobody waited for a failure: .*ZeroDivisionError")

    def test_a_generator_is_no_task(self) -> None:
        self.context.task(lambda: (yield))
        with self.assertRaisesRegex(hpart.Error, "nothing but return a generator"):
            self.context.wait()

    def test_the_meter_says_what_it_counts(self) -> None:
        meter = self.context.meter()
        self.context.forget()
        energy = meter.read()
        self.assertGreater(energy.seconds, 0)
        self.assertTrue(energy.counted or energy.not_counted and energy.joules == 0)

    def test_variants(self) -> None:
        doubled = hpart.Program(SOURCE.replace("a * x", "2 * a * x"))  # to show where it ran
        with hpart.Context(split=(50, 50)) as context:
            for variant in (
                hpart.Variant("all", options="-cl-mad-enable", program=doubled),
                hpart.Variant("all", binary=context.binary(doubled, 0)),
            ):
                y = np.zeros(N, np.int32)
                context.load(self.program, variant)
                context.run(self.program, "add", N, 1, self.ramp, y)
                np.testing.assert_array_equal(y, 2 * self.ramp)
            with self.assertRaisesRegex(hpart.Error, "no device can run it"):
                context.load(self.program, hpart.Variant("all", binary=b"nonsense"))

    def test_adoption(self) -> None:
        cl, handle, size = ctypes.CDLL("libOpenCL.so.1"), ctypes.c_void_p, ctypes.c_size_t
        cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = cl.clCreateBuffer.restype = handle
        platform, device, host = handle(), handle(), handle(self.ramp.ctypes.data)
        cl.clGetPlatformIDs(1, ctypes.byref(platform), None)
        cl.clGetDeviceIDs(platform, size(0xFFFFFFFF), 1, ctypes.byref(device), None)
        own = handle(cl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
        queue = cl.clCreateCommandQueue(own, device, size(0), None)
        copy_host_ptr = size(1 << 5)
        buffer = cl.clCreateBuffer(own, copy_host_ptr, size(self.ramp.nbytes), host, None)

        with hpart.Context(adopt=queue) as context:
            y = context.adopt(buffer, np.int32)
            first = context.submit(self.program, "add", N, 1, y, y, event=True)
            context.submit(self.program, "add", N, 2, y, y, after=[first])
            read = cl.clEnqueueReadBuffer
            read(handle(queue), handle(buffer), 1, size(0), size(4 * N), host, 0, None, None)
            self.assertEqual(cl.clReleaseEvent(handle(first)), 0)
            np.testing.assert_array_equal(self.ramp, 6 * np.arange(N))
            np.testing.assert_array_equal(y, self.ramp)

            # What adoption needs of a pyopencl.array.Array: two that lie in the same buffer.
            def array_at(offset: int) -> types.SimpleNamespace:
                layout = {"offset": offset, "shape": (2, 3), "strides": (12, 4), "dtype": np.dtype("i4")}
                return types.SimpleNamespace(base_data=buffer, finish=lambda: None, **layout)

            head, tail = context.adopt(array_at(0)), context.adopt(array_at(4 * (N - 6)))
            tail.fill(5)
            context.submit(self.program, "add", 6, 2, tail, head)
            read(handle(queue), handle(buffer), 1, size(0), size(4 * N), host, 0, None, None)
            np.testing.assert_array_equal(self.ramp[[0, 5, 6, -7, -6]], [10, 40, 36, 6 * (N - 7), 5])
            self.assertEqual(head.shape, (2, 3))

            head[:, 1] = [-1, -2]
            read(handle(queue), handle(buffer), 1, size(0), size(4 * N), host, 0, None, None)
            np.testing.assert_array_equal(self.ramp[:6], [10, -1, 22, 28, -2, 40])

    def crossed(self) -> int:
        return sum(device.bytes_in + device.bytes_out for device in self.context.traffic())

    def test_copies_and_fills_stay_on_the_devices(self) -> None:
        self.add()
        before = self.crossed()
        twice, zeros = self.y.copy(), self.context.managed_zeros(N, np.int32)
        self.x.fill(7)
        self.context.submit(self.program, "add", N, 1, self.y, twice)
        self.context.submit(self.program, "add", N, 3, self.x, zeros)
        self.x[...] = twice
        self.assertEqual(self.crossed(), before)
        np.testing.assert_array_equal(self.x, 2 * self.ramp)
        np.testing.assert_array_equal(zeros, 21)
        np.testing.assert_array_equal(self.y.view(np.uint8)[4:12], self.ramp.view(np.uint8)[4:12])

    def test_any_views_are_copied_and_filled_as_in_numpy(self) -> None:
        random, shape = np.random.default_rng(1), (4, 4, 8, 8)
        cube, want = self.y.reshape(*shape), np.zeros(shape, np.int32)

        def index(lengths: list[int]) -> tuple[slice, ...]:
            parts = []
            for length, side in zip(lengths, shape, strict=True):
                step = int(random.choice([1, 1, 1, -1, 2])) if 2 * length <= side else 1
                picked = range(side)[::step]
                picked = picked[int(random.integers(len(picked) - length + 1)) :][:length]
                parts.append(slice(picked.start, picked.stop if picked.stop >= 0 else None, step))
            return tuple(parts)

        for value in range(1, 120):
            self.add()
            want += self.ramp.reshape(shape)
            lengths = [int(random.choice([1, 2, side])) for side in shape]
            to, source, host = index(lengths), index(lengths), np.zeros(shape, "i4" if value % 5 else "i8")
            cube[to] = cube[source]
            want[to] = want[source].copy()
            cube[source].fill(value)
            want[source] = value
            self.context.copy(host[source], cube[to]).wait()
            np.testing.assert_array_equal(host[source], want[to])
            self.context.copy(cube[to], host[source] + 1)
            want[to] += 1
        np.testing.assert_array_equal(cube, want)

    def test_items_that_are_no_pattern(self) -> None:
        records = self.context.managed_zeros(5, [("a", "i4"), ("b", "i4"), ("c", "i4")])
        records[1:].fill((1, 2, 3))
        self.assertEqual(records[:2].copy().get().tolist(), [(0, 0, 0), (1, 2, 3)])
        records[:0].copy().fill(0)
        self.assertEqual(records[4].copy().get().tolist(), (1, 2, 3))

    def test_bad_copies_and_fills_lose_nothing(self) -> None:
        self.add()
        frozen = np.broadcast_to(np.int32(0), N)
        for kind, mistake in (
            (ValueError, lambda: self.context.copy(self.y, self.x[1:])),
            (TypeError, lambda: self.context.copy(self.y, np.zeros(N))),
            (ValueError, lambda: self.context.copy(frozen, self.y)),
            (TypeError, lambda: self.context.fill(self.y, 1, after=[None])),  # type: ignore[list-item]
            (ValueError, lambda: self.y.fill([1, 2])),
            (ValueError, lambda: self.y[:3].view(np.int64)),
        ):
            self.assertRaises(kind, mistake)
        with self.y.borrow():
            self.assertRaisesRegex(ValueError, "borrowed", self.y.fill, 1)
        np.testing.assert_array_equal(self.y, self.ramp)

    def test_existing_memory_is_managed_and_given_back(self) -> None:
        values = np.ones((2, N // 2), np.int32)
        y = self.context.manage(values)
        self.context.submit(self.program, "add", N, 2, self.x, y)
        self.assertRaisesRegex(hpart.Error, "overlaps", self.context.manage, values[1])
        self.assertRaisesRegex(ValueError, "already", self.context.manage, self.context.zeros(4, "i4"))
        del y
        np.testing.assert_array_equal(values.ravel(), 1 + 2 * self.ramp)

    def test_jobs(self) -> None:
        go, results = threading.Event(), queue.SimpleQueue[NDArray[np.int32]]()
        first = self.context.task(go.wait, timed=True)
        second = self.context.start(self.program, "add", N, 1, self.x, self.y, after=[first], timed=True)
        second.notify(lambda job: results.put(self.y.get() * (job.status == "complete")))
        self.assertEqual((first.status, second.status), ("running", "queued"))
        self.assertRaisesRegex(hpart.Error, "no times", lambda: second.times)
        go.set()
        np.testing.assert_array_equal(results.get(), self.ramp)
        self.assertLessEqual(first.times.end, second.times.start)
        self.assertLess(second.times.start, second.times.end)

        doomed = self.context.fill(self.y, 1, after=[self.context.task(lambda: 1 // 0)])
        with self.assertRaises(hpart.Error) as caught:
            doomed.wait()
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.assertEqual(doomed.status, "failed")
        self.assertRaises(hpart.DataLostError, self.y.get)
        self.assertRaises(hpart.Error, self.context.wait)

    def test_callbacks_return_before_the_interpreter_ends(self) -> None:
        script = (
            "import hpart, time; hpart.Context().task(int).notify(lambda _: (time.sleep(0.2), print('ran')))"
        )
        self.assertEqual(subprocess.check_output([sys.executable, "-c", script]), b"ran\n")

    def test_an_image_is_managed_and_the_report_names_strategies(self) -> None:
        program = hpart.Program("""kernel void k(read_only image2d_t in, global int *out) {
            int x = get_global_id(0), y = get_global_id(1);
            out[32 * y + x] += read_imagei(in, (int2)(x, y)).x;
        }""")
        image, before = hpart.Image(self.x.reshape(32, 32), "r", "signed_int32"), self.crossed()
        self.context.submit(program, "k", (32, 32), image, self.y)
        report = self.context.run(program, "k", (32, 32), image, self.y)
        self.assertEqual(self.crossed() - before, self.x.nbytes)
        self.assertEqual([(b.name, b.strategy) for b in report.buffers], [("in", "read"), ("out", "direct")])
        self.assertEqual(report.ran_on, tuple(device.name for device in report.devices))
        np.testing.assert_array_equal(self.y, 2 * self.ramp)
