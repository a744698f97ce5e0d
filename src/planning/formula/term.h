#pragma once

#include "planning/formula/function_writer.h"

namespace hipkiln::formula {

// The struct Term of kernel_sources/formula/term.h.
struct GeneratedTerm {
  GeneratedStruct text{"Term"};
  Count site_bytes = 0;    // No less than the size of its Site.
  Count loaded_bytes = 0;  // The registers that one fetch fills.
  Count table_rows = 0;    // Of the longest table that it gathers rows from.
};

GeneratedTerm generate_term(const Sources& sources, Count offset_bytes);

}  // namespace hipkiln::formula
