#include "planning/formula/term.h"

#include <algorithm>

#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln::formula {
namespace {

// A tile's sites must fit shared memory. What is over these is read with each pack.
constexpr std::size_t kMostSitePositions = 16;
constexpr Count kMostSiteValues = 8;

class TermWriter {
 public:
  TermWriter(const Sources& sources, Count offset_bytes)
      : sources_(sources), offset_bytes_(offset_bytes) {
    Count values = 0;
    for (const Element& element : equation_.elements) {
      add_positions(positions_, element, tensor_of(element));
      const bool hoists = equation_.letters_of(element) != 0 && values < kMostSiteValues &&
                          is_known_at_site(element) && positions_.size() <= kMostSitePositions;
      is_in_site_.push_back(hoists);
      values += hoists ? 1 : 0;
    }
  }

  GeneratedTerm write() && {
    define_checker(term_.text, sources_);
    const std::string fetch = write_fetch();
    const std::string locate = write_locate();
    term_.text.define(fmt::format(
        "  using Float = {};\n"
        "  using Value = Float::Sum;\n"
        "  struct Site {{\n{}    bool valid;\n  }};\n"
        "  struct Loaded {{\n{}    bool valid;\n  }};\n"
        "  KILN_DEVICE bool is_aligned() const {{ return {}; }}\n"
        "  KILN_DEVICE Site locate(Checker& checker, bool valid, Offset row, Offset update,\n"
        "                          Offset outer) const {{\n{}  }}\n"
        "  KILN_DEVICE Loaded fetch(Checker& checker, const Site& site, Offset column,\n"
        "                           Offset inner, bool aligned) const {{\n{}  }}\n"
        "  KILN_DEVICE Value evaluate(const Site& site, const Loaded& loaded, u32 i) const {{\n"
        "{}  }}\n",
        type_of(sources_.formula.arithmetic), site_members_, loaded_members_, alignment_, locate,
        fetch, write_evaluate()));
    return std::move(term_);
  }

 private:
  [[nodiscard]] const Tensor& tensor_of(const Element& element) const {
    return sources_.inputs[element.input].tensor;
  }

  [[nodiscard]] bool is_number(const Element& element) const {
    return sources_.formula.inputs[element.input].form == Form::number;
  }

  [[nodiscard]] bool is_known_at_site(const Element& element) const {
    return (equation_.letters_of(element) &
            (letters_of(nest_.columns) | letters_of(nest_.inner))) == 0;
  }

  [[nodiscard]] bool is_site_position(std::size_t number) const {
    return number < kMostSitePositions &&
           is_known_at_site(equation_.indices[positions_[number].index]);
  }

  [[nodiscard]] bool is_fetched(std::size_t element) const {
    return !is_in_site_[element] && !is_number(equation_.elements[element]);
  }

  // Its pack has one element unless it moves along the pack's letter.
  [[nodiscard]] Count length_of(const Element& element) const {
    const bool moves =
        nest_.pack_letter && step_along(*nest_.pack_letter, element, tensor_of(element)) != 0;
    return moves ? nest_.pack_length : 1;
  }

  void add_to_site(std::string_view type, const std::string& name) {
    site_members_ += fmt::format("    {} {};\n", type, name);
    site_names_.push_back(name);
    term_.site_bytes += std::max(offset_bytes_, width_of(sources_.formula.arithmetic));
  }

  // Brings in what `locate` has found, as far as the loads need it.
  void unpack_site(FunctionWriter& fetch) {
    LetterSet letters = 0;
    std::vector<Position> needed;
    for (std::size_t i = 0; i < equation_.elements.size(); ++i) {
      if (!is_fetched(i)) continue;
      letters |= Equation::bare_letters_of(equation_.elements[i]);
      add_positions(needed, equation_.elements[i], tensor_of(equation_.elements[i]));
    }
    const auto unpack = [&](std::string_view declaration, const std::string& name) {
      add_to_site("Offset", name);
      fetch.line(fmt::format("{0}{1} = site.{1};", declaration, name));
    };
    bool needs_row = false;
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (is_site_position(i)) {
        if (std::ranges::count(needed, positions_[i]) > 0) {
          unpack("const Offset ", fmt::format("position{}", i));
        }
      } else {
        letters |= Equation::bare_letters_of(equation_.indices[positions_[i].index]);
        needs_row |= positions_[i].index == sources_.row_index;
      }
    }
    if (needs_row) unpack("const Offset ", "row");
    letters &= letters_of(nest_.updates) | letters_of(nest_.outer);
    for (std::size_t letter = 0; letter < equation_.letters.size(); ++letter) {
      if (contains(letters, letter)) unpack("", fmt::format("letter{}", letter));
    }
  }

  // A letter that is both inner and outer may run past its end.
  void guard_divided_letter(FunctionWriter& fetch) const {
    if (!nest_.sums_packs() || !contains(letters_of(nest_.outer), *nest_.pack_letter)) return;
    const Count size = sources_.formula.letter_sizes[*nest_.pack_letter];
    fetch.line(fmt::format("valid = valid && letter{} < {}U;", *nest_.pack_letter, size));
    fetch.line(
        fmt::format("letter{0} = letter{0} < {1}U ? letter{0} : 0;", *nest_.pack_letter, size));
  }

  void fetch_element(FunctionWriter& fetch, std::size_t number) {
    const Element& element = equation_.elements[number];
    const Tensor& tensor = tensor_of(element);
    const Count length = length_of(element);
    const std::string pack = fmt::format("Pack<{}, {}>", element_type(tensor.dtype), length);
    const std::string pointer = fetch.pointer(element.input);
    std::string step = "1";
    std::string whole = "true";
    if (length > 1) {
      const auto axis = std::ranges::find(element.subscripts, Subscript{false, *nest_.pack_letter});
      step = term_.text.stride(pointer, tensor, axis - element.subscripts.begin());
      const bool can_align = aligned_length(*nest_.pack_letter, element, tensor, length) == length;
      whole = can_align ? "aligned" : "false";
      if (can_align) alignment_ += fmt::format(" && {}::reaches({})", pack, pointer);
    }
    loaded_members_ += fmt::format("    {} element{};\n", pack, number);
    fetch.line(fmt::format("loaded.element{} = fetch_pack<{}>({}, {}, {});", number, length,
                           fetch.address(element), step, whole));
    if (equation_.letters_of(element) == 0) return;
    term_.loaded_bytes += std::max<Count>(length * width_of(tensor.dtype), 4);
    if (element.subscripts.front().is_index) {
      term_.table_rows = std::max(term_.table_rows, tensor.sizes.front());
    }
  }

  std::string write_fetch() {
    FunctionWriter fetch(term_.text, sources_, positions_);
    fetch.line("bool valid = site.valid;");
    unpack_site(fetch);
    fetch.split("column", nest_.columns);
    fetch.split("inner", nest_.inner);
    guard_divided_letter(fetch);
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (!is_site_position(i)) fetch.define_position(i);
    }
    fetch.line("Loaded loaded;");
    for (std::size_t i = 0; i < equation_.elements.size(); ++i) {
      if (is_fetched(i)) fetch_element(fetch, i);
    }
    fetch.line("loaded.valid = valid;");
    fetch.line("return loaded;");
    return fetch.body();
  }

  std::string write_locate() {
    FunctionWriter locate(term_.text, sources_, positions_);
    locate.split("update", nest_.updates);
    locate.split("outer", nest_.outer);
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      if (is_site_position(i)) locate.define_position(i);
    }
    for (std::size_t i = 0; i < equation_.elements.size(); ++i) {
      if (!is_in_site_[i]) continue;
      const Element& element = equation_.elements[i];
      add_to_site("Value", fmt::format("element{}", i));
      locate.line(fmt::format("const Value element{} = {}::widen(*({}));", i,
                              type_of(tensor_of(element).dtype), locate.address(element)));
    }
    site_names_.emplace_back("valid");
    term_.site_bytes += offset_bytes_;
    locate.line(fmt::format("return {{{}}};", join(site_names_, ", ")));
    return locate.body();
  }

  std::string value_of_element(std::size_t number) {
    const Element& element = equation_.elements[number];
    if (is_in_site_[number]) return fmt::format("site.element{}", number);
    if (is_number(element)) {
      return fmt::format("Float::widen({})",
                         term_.text.member("u64", fmt::format("input{}", element.input),
                                           sources_.inputs[element.input].word));
    }
    return fmt::format("{}::widen(loaded.element{}.get({}))", type_of(tensor_of(element).dtype),
                       number, length_of(element) > 1 ? "i" : "0");
  }

  std::string value_of(const Node& node) {
    if (node.operation == Operation::element) return value_of_element(node.element);
    if (node.operation == Operation::number) {
      return fmt::format("Float::widen({:#x})", encode(node.number, sources_.formula.arithmetic));
    }
    return fmt::format(
        "Operations<Value>::{}({})", traits_of(node.operation).name,
        join(node.operands, ", ", [](std::size_t i) { return fmt::format("value{}", i); }));
  }

  std::string write_evaluate() {
    std::string body;
    for (std::size_t i = 0; i < equation_.nodes.size(); ++i) {
      body += fmt::format("    const Value value{} = {};\n", i, value_of(equation_.nodes[i]));
    }
    return body + fmt::format("    return value{};\n", equation_.nodes.size() - 1);
  }

  const Sources& sources_;
  const Equation& equation_ = sources_.formula.equation;
  const Nest& nest_ = sources_.nest;
  Count offset_bytes_;
  std::vector<Position> positions_;
  std::vector<bool> is_in_site_;  // For each element.
  GeneratedTerm term_;
  std::vector<std::string> site_names_;
  std::string site_members_;
  std::string loaded_members_;
  std::string alignment_ = "true";
};

}  // namespace

GeneratedTerm generate_term(const Sources& sources, Count offset_bytes) {
  return TermWriter(sources, offset_bytes).write();
}

}  // namespace hipkiln::formula
