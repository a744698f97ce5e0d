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

// The types, Args and the constants that are macros, which stand ahead of the file.
std::string declarations_of(const Header& header, const KernelSpec& spec);

// The arguments of all launches that Args holds in kiln_computed.
std::vector<const Header::Argument*> computed_arguments(const Header& header);

std::string cxx_type_of(DType dtype);
std::string literal_of(std::int64_t value);

}  // namespace hipkiln
