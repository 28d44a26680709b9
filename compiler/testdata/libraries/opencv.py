"""Call OpenCV's functions that have OpenCL kernels, on images of 1024 by 768 pixels."""

import cv2
import numpy as np

W, H = 1024, 768
random = np.random.default_rng(1)


def image(channels: int = 1, dtype: type = np.uint8, width: int = W, height: int = H) -> cv2.UMat:
    return cv2.UMat(random.integers(1, 255, (height, width, channels)).astype(dtype))


grey, other, colour, mask = image(), image(), image(3), image()
real, imaginary, pairs = image(1, np.float32), image(1, np.float32), image(2, np.float32)
patch, square = image(1, np.uint8, 16, 16), image(1, np.float32, 512, 512)
affine, box = np.float32([[1, 0.1, 3], [0.1, 1, 5]]), np.ones((5, 5), np.uint8)

for a, b in (grey, other), (colour, image(3)), (real, imaginary):
    cv2.add(a, b)
    cv2.add(a, b, mask=mask)
    cv2.multiply(a, b)
    cv2.addWeighted(a, 0.3, b, 0.7, 0)
    cv2.bitwise_and(a, b)
    cv2.compare(a, b, cv2.CMP_LT)
    cv2.convertScaleAbs(a)
    cv2.copyTo(a, mask)
    cv2.inRange(a, a, b)
    cv2.normalize(a, None, 0, 1, cv2.NORM_MINMAX)
    cv2.sumElems(a)
    cv2.meanStdDev(a)
    cv2.norm(a, b)
    cv2.transpose(a)
    cv2.repeat(a, 2, 2)
    cv2.copyMakeBorder(a, 4, 4, 4, 4, cv2.BORDER_REFLECT)
    cv2.threshold(a, 100, 255, cv2.THRESH_BINARY)
    cv2.blur(a, (3, 3))
    cv2.blur(a, (9, 9))
    cv2.GaussianBlur(a, (7, 7), 0)
    cv2.Sobel(a, cv2.CV_32F, 1, 0)
    cv2.Laplacian(a, cv2.CV_32F, ksize=5)
    cv2.filter2D(a, -1, np.ones((5, 5), np.float32))
    cv2.medianBlur(a, 3)
    cv2.medianBlur(a, 5)
    cv2.erode(a, box)
    cv2.pyrDown(a)
    cv2.pyrUp(a)
    cv2.warpAffine(a, affine, (W, H))
    cv2.warpPerspective(a, np.eye(3), (W, H))
    cv2.remap(a, real, imaginary, cv2.INTER_LINEAR)
    cv2.blendLinear(a, b, real, imaginary)
    for axis in 0, 1:
        cv2.reduce(a, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32F)
    for code in -1, 0, 1:
        cv2.flip(a, code)
    for method in cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_AREA:
        cv2.resize(a, (600, 400), interpolation=method)
    cv2.resize(a, (W // 2, H // 2), interpolation=cv2.INTER_AREA)

for name in "GRAY RGBA HSV HLS YCrCb YUV XYZ Lab Luv BGR565 YUV_I420".split():
    cv2.cvtColor(colour, getattr(cv2, "COLOR_BGR2" + name))
for name in "HSV2BGR YCrCb2BGR Lab2BGR".split():
    cv2.cvtColor(colour, getattr(cv2, "COLOR_" + name))
for name in "GRAY2BGR YUV2BGR_NV12 YUV2BGR_I420".split():
    cv2.cvtColor(grey, getattr(cv2, "COLOR_" + name))
cv2.cvtColor(image(2), cv2.COLOR_YUV2BGR_UYVY)
cv2.merge(cv2.split(colour))
cv2.extractChannel(colour, 1)
cv2.LUT(grey, image(1, np.uint8, 256, 1))
cv2.exp(real)
cv2.pow(real, 3)
cv2.cartToPolar(real, imaginary)
cv2.polarToCart(real, imaginary)
cv2.patchNaNs(real)
cv2.setIdentity(square)
cv2.gemm(square, square, 1, None, 0)
cv2.dft(square, flags=cv2.DFT_COMPLEX_OUTPUT)
cv2.idft(pairs)
cv2.mulSpectrums(pairs, pairs, 0)
cv2.minMaxLoc(real)
cv2.countNonZero(grey)
cv2.integral(grey)
cv2.integral2(grey)
cv2.calcHist([grey], [0], None, [256], [0, 256])
cv2.equalizeHist(grey)
cv2.createCLAHE().apply(grey)
cv2.bilateralFilter(grey, 5, 20, 20)
cv2.sqrBoxFilter(grey, -1, (5, 5))
cv2.accumulateWeighted(grey, real, 0.5)
cv2.cornerHarris(grey, 3, 3, 0.04)
cv2.preCornerDetect(grey, 3)
cv2.moments(grey)
cv2.Canny(grey, 50, 150)
cv2.Canny(grey, 50, 150, apertureSize=5)
cv2.HoughLines(grey, 1, 0.02, 100)
cv2.goodFeaturesToTrack(grey, 10, 0.1, 5)
cv2.FastFeatureDetector_create().detect(grey)
cv2.fastNlMeansDenoising(grey)
for method in cv2.TM_SQDIFF, cv2.TM_CCORR_NORMED, cv2.TM_CCOEFF:
    cv2.matchTemplate(grey, patch, method)
cv2.createBackgroundSubtractorMOG2().apply(colour)
cv2.createBackgroundSubtractorKNN().apply(colour)
cv2.calcOpticalFlowFarneback(grey, other, None, 0.5, 1, 9, 1, 5, 1.1, 0)
cv2.DISOpticalFlow_create().calc(grey, other, None)
cv2.StereoBM_create(32, 9).compute(grey, other)
cv2.BFMatcher().match(image(1, np.float32, 64, 2048), image(1, np.float32, 64, 2048))
