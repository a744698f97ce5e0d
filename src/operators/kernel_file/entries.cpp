#include "operators/kernel_file/entries.h"

#include <algorithm>

#include "jit/directives.h"
#include "operators/kernel_file/arguments.h"
#include "operators/kernel_file/declarations.h"
#include "problem/dtype.h"
#include "support/text.h"

namespace hipkiln {
namespace {

using enum Header::Argument::Kind;

class EntryWriter {
 public:
  EntryWriter(const Header& header, std::size_t number, const Instance& instance)
      : header_(header), number_(number), launch_(header.launches[number]), instance_(instance) {}

  Entry write(std::string_view identity) && {
    std::string& symbol = entry_.symbol = launch_.bare_name();
    for (std::size_t i = 0; i < header_.types.size(); ++i) {
      symbol += fmt::format("_{}", name_of(instance_.type(i)));
    }
    symbol += "_" + Digest::of_parts({identity, std::to_string(number_)}).hex().substr(0, 8);

    const std::string function = define_function();
    define_attributes();
    const std::string arguments = launch_.arguments ? pass_arguments(function) : "kiln_args";
    const auto attribute = [&](std::string_view kind) {
      return fmt::format("KILN_{}_{}", kind, number_);
    };
    add(R"(extern "C" __global__ void {0} {1}([[maybe_unused]] const ::kiln_stub::Args kiln_args) {{ {2}({3}); }} )"
        "KILN_EXPORT_FUNCTION({1})",
        join(kAttributeKinds, " ", attribute), symbol, function, arguments);
    return std::move(entry_);
  }

 private:
  // A compiler's complaint points at the launch line.
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    entry_.source += line_marker(launch_.line, header_.name + ".hip");
    entry_.source += fmt::format(format, std::forward<Values>(values)...) + "\n";
  }

  std::string define_function() {
    if (const std::size_t end = launch_.function.rfind("::"); end != std::string::npos) {
      add("using namespace {};", launch_.function.substr(0, end));  // For its attributes' names.
    }
    if (!launch_.template_arguments) return "::" + launch_.function;
    std::vector<std::string> macros;
    for (const Header::Argument& argument : *launch_.template_arguments) {
      macros.push_back(fmt::format("KILN_TEMPLATE_{}_{}", number_, macros.size()));
      add("#define {} {}", macros.back(),
          argument.kind == cxx ? with_values(argument.text)
                               : literal_of(instance_.evaluate(argument.expression)));
    }
    return fmt::format("::{}<{}>", launch_.function, join(macros, ", "));
  }

  // C++ in which the header's names and the dtypes mean what they do there. A function with
  // ordinary parameters was written for the vendor's types, if its file includes them.
  [[nodiscard]] std::string with_values(std::string_view cxx_text) const {
    std::string text;
    const char* done = cxx_text.begin();
    for (Tokens tokens(cxx_text); !tokens.at_end();) {
      const std::string_view token = tokens.next();
      const bool is_qualified = text.ends_with("::");
      text.append(done, token.begin());
      done = token.end();
      text += is_qualified ? std::string(token) : meaning_of(token);
    }
    return text;
  }

  [[nodiscard]] std::string meaning_of(std::string_view name) const {
    const auto variable = std::ranges::find(header_.variables, name, &Header::Variable::name);
    if (variable != header_.variables.end()) {
      if (variable->dynamic) refuse("the template argument {} is passed at run time", quote(name));
      return literal_of(instance_.value(variable - header_.variables.begin()));
    }
    const auto type = std::ranges::find(header_.types, name, &Header::Type::name);
    const bool is_type = type != header_.types.end();
    const std::optional<DType> dtype =
        is_type ? instance_.type(type - header_.types.begin()) : find_dtype(name);
    if (!dtype || (!is_type && name_of(*dtype) != name)) return std::string(name);
    return launch_.arguments ? fmt::format(" ::kiln::VendorsOr< {}>::Type", cxx_type_of(*dtype))
                             : " " + cxx_type_of(*dtype);
  }

  // The function's own attributes have been defined by now.
  void define_attributes() {
    std::string bounds;
    if (header_.has_fixed_threads(number_)) {
      std::int64_t threads = 1;
      for (const Expression& count : launch_.threads) {
        threads *= std::clamp<std::int64_t>(instance_.evaluate(count), 1, kMaxBlockThreads);
      }
      add("#define KILN_THREADS_{} {}", number_, std::min(threads, kMaxBlockThreads));
      bounds = fmt::format("__launch_bounds__(KILN_THREADS_{})", number_);
    }
    for (const std::string_view kind : kAttributeKinds) {
      add("#ifndef KILN_{0}_{1}\n#define KILN_{0}_{1} {2}\n#endif", kind, number_,
          kind == "BOUNDS" ? bounds : "");
    }
  }

  // kernel_sources/application/parameters.h converts them.
  std::string pass_arguments(const std::string& function) {
    const std::vector<Header::Argument>& arguments = *launch_.arguments;
    const std::string parameters = fmt::format("kiln_parameters_{}", number_);
    add("using {} = decltype(::kiln::parameters_of({}));", parameters, function);
    add("KILN_EXPORT_PARAMETERS({}{}, {})", entry_.symbol, kParametersSuffix, parameters);
    std::vector<std::string> texts;
    for (const Header::Argument& argument : arguments) {
      const std::string parameter = fmt::format("{}::At<{}>", parameters, texts.size());
      const bool is_tensor = argument.kind == pointer;
      const std::string alignment =
          is_tensor ? fmt::format(", {}", alignment_of(header_.tensors[argument.position])) : "";
      texts.push_back(fmt::format("::kiln::{}<{}{}>({})", is_tensor ? "pointer_for" : "value_for",
                                  parameter, alignment, value_of(argument, texts.size())));
    }
    return join(texts, ", ");
  }

  static std::int64_t alignment_of(const Header::Tensor& tensor) {
    return tensor.kind == Header::Tensor::Kind::workspace ? kiln::kPackBytes : tensor.alignment;
  }

  std::string value_of(const Header::Argument& argument, std::size_t position) {
    if (argument.kind == pointer) return fmt::format("kiln_args.*kiln_member_{}", argument.text);
    const std::string what = fmt::format("{}:{}: argument {} of {}, {}", header_.file, launch_.line,
                                         position + 1, launch_.function, argument.text);
    if (argument.kind == cxx) {
      if (const std::optional<double> value = float_literal_of(argument.text))
        entry_.numbers.push_back({what, position, *value});
      return argument.text;
    }
    if (argument.kind == scalar) {
      entry_.numbers.push_back({what, position, {}, argument.position});
      return fmt::format("kiln_args.*kiln_member_{}", argument.text);
    }
    const std::int64_t value = instance_.evaluate(argument.expression);
    entry_.numbers.push_back({what, position, value});
    const std::vector<const Header::Argument*> computed = computed_arguments(header_);
    const auto found = std::ranges::find(computed, &argument);
    if (found == computed.end()) return fmt::format("::int64_t{{{}}}", literal_of(value));
    return fmt::format("kiln_args.kiln_computed[{}]", found - computed.begin());
  }

  const Header& header_;
  std::size_t number_;
  const Header::Launch& launch_;
  const Instance& instance_;
  Entry entry_;
};

}  // namespace

Entry entry_of(const Header& header, std::size_t launch, const Instance& instance,
               std::string_view identity) {
  return EntryWriter(header, launch, instance).write(identity);
}

}  // namespace hipkiln
