#pragma once

#include <nanobind/nanobind.h>

#include <string>

namespace hipkiln {

// The fields of equation.py's Equation, with each element as (name, subscripts).
nanobind::dict parse_formula(const std::string& text);

}  // namespace hipkiln
