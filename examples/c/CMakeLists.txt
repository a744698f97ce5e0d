cmake_minimum_required(VERSION 3.22)
project(hipkiln_c_example C)

find_package(hipkiln 0.1 REQUIRED)

add_executable(example main.c)
target_link_libraries(example PRIVATE hipkiln::hipkiln)
