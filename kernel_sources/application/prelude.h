// What stands ahead of an application's kernel: the part of HIP that runs on every back end
// (docs/kernels.md), and the types that its Args are made of.
//
// The vendors have most of that part. Each one's file adds what it lacks, and the host's has it
// all.
#pragma once

#include "kernel_sources/application/standard_types.h"
#include "kernel_sources/application/traits.h"
#include "kernel_sources/core/floats.h"

#if defined(__HIP__)
#include "kernel_sources/application/amd.h"
#elif defined(__CUDACC_RTC__)
#include "kernel_sources/application/nvidia.h"
#else
#include "kernel_sources/application/host.h"
#endif

#include "kernel_sources/application/narrow.h"
#include "kernel_sources/application/overloads.h"
#include "kernel_sources/application/parameters.h"
#include "kernel_sources/application/tensor.h"

// Nothing can set a __constant__ variable once the kernel is loaded.
#define KILN_EXPECT_INITIALIZED(name)                           \
  static_assert(::kiln::kInitializesItself<decltype(name)>,     \
                "the __constant__ " #name                       \
                " has no initializer, and nothing can set it; " \
                "pass it as a tensor")

// Older HIP code spells a thread's place this way, and hipRTC has dropped it.
#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of a declaration.
#undef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) \
  KILN_EXTERN __shared__ type KILN_DYNAMIC_ARRAY(name) KILN_DYNAMIC_START;
// NOLINTEND(bugprone-macro-parentheses)
