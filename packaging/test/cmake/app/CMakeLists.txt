add_executable(app main.c)
target_link_libraries(app PRIVATE kernels)
