#pragma once

#include "operators/kernel_file/instance.h"
#include "planning/core/schedule.h"

// Splits a problem into what is compiled into the struct Args, and the words that fill it at
// launch.
namespace hipkiln {

// The words of Args, which follow from the header alone.
std::size_t argument_count(const Header& header);

KernelSpec spec_of(const Header& header, const Instance& instance, const Template& source);

// It reserves the workspace too.
std::vector<Argument> arguments_of(const Header& header, const Instance& instance,
                                   Schedule& schedule);

// Declares the types and Args ahead of the file, and checks and exports its functions after it.
Stub stub_of(const Header& header, const KernelSpec& spec);

}  // namespace hipkiln
