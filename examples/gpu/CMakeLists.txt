cmake_minimum_required(VERSION 3.22)
project(hipkiln_gpu_example CXX)

find_package(hipkiln 0.1 REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE hipkiln::hipkiln)

# Only the runtime is needed, and no GPU compiler.
find_library(HIP_LIBRARY amdhip64 HINTS $ENV{ROCM_PATH}/lib /opt/rocm/lib)
if(HIP_LIBRARY)
  find_path(HIP_HEADERS hip/hip_runtime_api.h HINTS $ENV{ROCM_PATH}/include /opt/rocm/include)
  target_compile_definitions(example PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(example SYSTEM PRIVATE ${HIP_HEADERS})
  target_link_libraries(example PRIVATE ${HIP_LIBRARY})
else()
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(example PRIVATE CUDA::cudart)
endif()
