"""Thirteen of OpenCV's operations on UMats, as any of its users would write them.

opencv_operations.py SIDE ROUNDS FILE   saves each result, and prints the median seconds of a round
"""

import sys
import time
from collections.abc import Callable

import cv2
import numpy as np

side, rounds, path = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV has found no OpenCL device")

noise = np.random.default_rng(1).integers(0, 256, (side, side, 3), dtype=np.uint8)
colour = cv2.UMat(noise)
grey = cv2.UMat(noise[:, :, 0].copy())
real = cv2.UMat(noise[:, :, 1].astype(np.float32) / 255)
turn = cv2.getRotationMatrix2D((side / 2, side / 2), 30, 1.0)

operations: dict[str, Callable[[], cv2.UMat]] = {
    "cvtColor": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY),
    "GaussianBlur": lambda: cv2.GaussianBlur(real, (7, 7), 1.5),
    "blur": lambda: cv2.blur(real, (5, 5)),
    "medianBlur": lambda: cv2.medianBlur(grey, 3),
    "Sobel": lambda: cv2.Sobel(real, cv2.CV_32F, 1, 0),
    "resize": lambda: cv2.resize(real, (side * 3 // 4, side * 3 // 4)),
    "warpAffine": lambda: cv2.warpAffine(grey, turn, (side, side)),
    "threshold": lambda: cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)[1],
    "erode": lambda: cv2.erode(grey, np.ones((5, 5), np.uint8)),
    "addWeighted": lambda: cv2.addWeighted(real, 0.3, real, 0.6, 0.1),
    "equalizeHist": lambda: cv2.equalizeHist(grey),
    "transpose": lambda: cv2.transpose(colour),
    "exp": lambda: cv2.exp(real),
}
walls, cpus = [], []
for _ in range(rounds):
    wall, cpu = time.perf_counter(), time.process_time()
    results = {name: operation().get() for name, operation in operations.items()}
    walls.append(time.perf_counter() - wall)
    cpus.append(time.process_time() - cpu)
np.savez(path, **results)
print("OpenCV, 13 operations", np.median(walls))
print("OpenCV, 13 operations, CPU time", np.median(cpus))
