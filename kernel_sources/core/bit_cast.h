// Needs KILN_DEVICE, from a file of vendor/.
#pragma once

namespace kiln {

template <class To, class From>
KILN_DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  union {
    From from;
    To to;
  } both{from};
  return both.to;
}

}  // namespace kiln
