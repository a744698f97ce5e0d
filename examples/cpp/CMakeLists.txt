cmake_minimum_required(VERSION 3.22)
project(hipkiln_cpp_example CXX)

if(HIPKILN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hipkiln GIT_REPOSITORY ${HIPKILN_GIT_URL} GIT_TAG ${HIPKILN_GIT_TAG})
  FetchContent_MakeAvailable(hipkiln)
else()
  find_package(hipkiln 0.1 REQUIRED)
endif()

add_executable(example main.cpp)
target_link_libraries(example PRIVATE hipkiln::hipkiln)
