# Every argument of hpart_add_kernels, on a library and on a target of another folder.
cmake_minimum_required(VERSION 3.20)
project(options C)
find_package(hpart 0.1 REQUIRED)

add_library(kernels STATIC)
target_link_libraries(kernels m)
hpart_add_kernels(kernels one.cl
  DEFINES "SUM(a,b)=((a) + (b))" "$<1:N=2;M=3>" "$<0:N=4>" "STEPS=int m = M\; x += get_global_id(0)"
  INCLUDE_DIRS include
  OPTIONS --prefix first -cl-fast-relaxed-math
  MODEL "${MODEL}")

add_subdirectory(app)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  hpart_add_kernels(app two.cl NATIVE x86-64 x86-64-v3)
else()
  hpart_add_kernels(app two.cl NATIVE armv8-a)
endif()
