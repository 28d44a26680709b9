# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/saxpy
cmake_minimum_required(VERSION 3.20)
project(saxpy CXX)

add_executable(saxpy main.cpp)

find_package(hpart REQUIRED)
hpart_add_kernels(saxpy blas.cl)
