#include <algorithm>
#include <array>

#include "archsim/support/words.hpp"
#include "frontends/importers/logs/blas.hpp"
#include "frontends/importers/logs/libraries.hpp"

namespace archsim::logs {
namespace {

constexpr std::string_view kPrefix = "rocblas_";

// Where a GEMM's trace has the arguments that follow transa, transb, m, n and k; 0 if it has none.
struct TracedGemm {
  std::string_view name;  // after any letter for the type
  std::size_t beta;
  std::size_t batch;
  std::size_t a_type;
  std::size_t b_type;
  std::size_t d_type;
};
constexpr std::array<TracedGemm, 6> kTracedGemms = {{
    {"gemm", 11, 0, 0, 0, 0},
    {"gemm_batched", 11, 14, 0, 0, 0},
    {"gemm_strided_batched", 13, 17, 0, 0, 0},
    {"gemm_ex", 13, 0, 8, 11, 18},
    {"gemm_batched_ex", 13, 20, 8, 11, 18},
    {"gemm_strided_batched_ex", 15, 24, 8, 12, 21},
}};

// `values` starts with the function's name.
Fields traced_arguments(const BlasProduct& function, const std::vector<std::string_view>& values) {
  Fields fields = function.name_arguments(std::span(values).subspan(1));
  const auto add = [&](std::string_view key, std::size_t at) {
    if (at >= values.size()) fail("it is cut short after {} arguments", values.size() - 1);
    if (at != 0) fields.add(key, values[at]);
  };
  std::string_view name = values[0].substr(function.type.empty() ? 0 : 1);
  if (name.ends_with("_64")) name.remove_suffix(3);
  if (const auto gemm = std::ranges::find(kTracedGemms, name, &TracedGemm::name);
      gemm != kTracedGemms.end()) {
    add("beta", gemm->beta);
    add("batch_count", gemm->batch);
    add("a_type", gemm->a_type);
    add("b_type", gemm->b_type);
    add("d_type", gemm->d_type);
    return fields;
  }
  if (function.type.empty()) add("a_type", 3);
  // The batch count is the last number, before the mode of atomics.
  if (function.is_batched)
    add("batch_count", values.size() - (is_whole_number(values.back()) ? 1 : 2));
  return fields;
}

// Empty, after telling the tally, unless the function is a product. `name` is without the prefix.
std::optional<BlasProduct> find_product(std::string_view name, LibraryLog& log) {
  const std::optional<BlasProduct> function = BlasProduct::named(name);
  // A backend's record repeats the call that chose it.
  if (function || has_part(name, "set_ get_ _handle _backend")) return function;
  const std::string whole = std::string(kPrefix).append(name);
  if (is_blas_vector_work(name)) {
    log.tally.pass_over(whole);
  } else {
    log.tally.cannot_cost(whole, log.at.line);
  }
  return {};
}

// `type` is for when the arguments give none.
Op op_of(const BlasProduct& function, const Fields& fields, std::string_view type,
         const LibraryLog& log) {
  const Gemm gemm = function.shape(
      fields, parse_size("batch_count", fields.get("batch_count", fields.get("batch", "1"))));
  const std::string_view a = fields.get("a_type", fields.get("b_type", type));
  const std::string_view b = fields.get("b_type", a);
  ProductTypes types = log.blas_types(parse_type(fields.get("compute_input_typea", a)),
                                      parse_type(fields.get("compute_input_typeb", b)));
  types.result = parse_type(fields.get("d_type", fields.get("c_type", b)));
  types.rounded = rounded_type(fields.get("compute_type", ""));
  const std::string_view mode = fields.get("math_mode", log.rocblas_math_mode);
  if (!types.rounded) types.rounded = mode == "1" ? DType::kTf32 : rounded_type(mode);
  return typed_op(log.from_blas(gemm), types);
}

// A benchmark's options or a profile's keys, each with all its values in order.
using Arguments = std::map<std::string, std::vector<std::string_view>, std::less<>>;

// A grouped GEMM gives m, n and k once for all its groups or once for each; or else their number.
Products groups_of(const BlasProduct& function, const Arguments& arguments, std::string_view type,
                   const LibraryLog& log) {
  constexpr std::string_view kSizes = "m n k";
  std::size_t groups = 1;
  for (const auto& [key, values] : arguments) {
    const bool counts = is_among(key, kSizes) ||
                        (arguments.contains("grouped_gemm") && is_among(key, "lda ldb ldc ldd"));
    if (counts) groups = std::max(groups, values.size());
  }
  if (groups > 1 && !arguments.contains("grouped_gemm")) fail("it gives a size more than once");
  Products products;
  for (std::size_t group = 0; group < groups; ++group) {
    Fields fields;
    for (const auto& [key, values] : arguments) {
      if (is_among(key, kSizes) && values.size() != 1 && values.size() != groups) {
        fail("it gives {} for {} of its {} groups", key, values.size(), groups);
      }
      fields.add(key, values[values.size() == groups ? group : values.size() - 1]);
    }
    const std::string_view alike = fields.get("grouped_gemm", "");
    const std::int64_t copies =
        groups == 1 && is_whole_number(alike) ? parse_size("grouped_gemm", alike) : 1;
    products.emplace_back(op_of(function, fields, type, log),
                          size_product(std::max<std::int64_t>(copies, 1),
                                       parse_size("call_count", fields.get("call_count", "1"))));
  }
  return products;
}

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool is_quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'');
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

bool is_flag(std::string_view word) { return word.starts_with('-') && !leading_number(word); }

// A command line's options, by their names without dashes, up to a comment or the next command.
Arguments options_of(std::string_view command) {
  std::vector<std::string_view> words =
      split(command.substr(0, command.find_first_of("#;|&")), ' ');
  std::erase(words, "");
  Arguments options;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!is_flag(words[at])) continue;
    const std::size_t equals = words[at].find('=');
    std::string_view name = words[at].substr(0, equals);
    name.remove_prefix(name.starts_with("--") ? 2 : 1);
    if (name.starts_with("size")) name.remove_prefix(4);  // --sizem is -m
    std::vector<std::string_view>& values = options[lowercase(name)];
    if (equals != std::string_view::npos) {
      values.push_back(unquoted(words[at].substr(equals + 1)));
    } else {
      values.push_back(at + 1 < words.size() && !is_flag(words[at + 1]) ? unquoted(words[++at])
                                                                        : "");
    }
    while (at + 1 < words.size() && is_whole_number(words[at + 1])) values.push_back(words[++at]);
  }
  return options;
}

std::string_view last_of(const Arguments& arguments, std::string_view keys,
                         std::string_view default_value) {
  for (const std::string_view key : split(keys, ' ')) {
    if (const auto found = arguments.find(key); found != arguments.end())
      return found->second.back();
  }
  return default_value;
}

}  // namespace

// "rocblas_sgemm,N,N,40,56,72,..."
void read_rocblas_trace(std::string_view text, LibraryLog& log) {
  const std::vector<std::string_view> values = split_arguments(text.substr(kPrefix.size()));
  if (values.size() < 2) return;
  if (values[0] == "set_math_mode") log.rocblas_math_mode = values[1];
  // Other output can name one of the library's constants.
  if (!BlasProduct::named(values[0]) && std::ranges::none_of(values, is_whole_number)) return;
  const std::optional<BlasProduct> function = find_product(values[0], log);
  if (!function) return;
  log.tally.add({Source::kRocblasTrace,
                 values[0],
                 {op_of(*function, traced_arguments(*function, values), function->type, log)},
                 log.at});
}

// "rocblas-bench -f gemm -r f32_r -m 40 ...", or the same for hipblaslt-bench.
void read_rocblas_bench(std::string_view text, LibraryLog& log) {
  const bool is_lt = text.starts_with("hip");
  if (trim(text).ends_with('\\')) fail("it is cut short after a backslash");
  const Arguments options = options_of(text);
  const auto has = [&](std::string_view keys) {
    return std::ranges::any_of(options,
                               [&](const auto& each) { return is_among(each.first, keys); });
  };
  if (has("yaml data")) fail("its sizes are in another file; give archsim that one");
  if (!has("m n k f function r precision a_type transa transposea grouped_gemm")) return;
  const std::string_view name = last_of(options, "f function", is_lt ? "matmul" : "gemm");
  const std::optional<BlasProduct> function = find_product(is_lt ? "gemm" : name, log);
  if (!function) return;
  const std::string_view type = last_of(options, "r precision", is_lt ? "f16_r" : "f32_r");
  log.tally.add({is_lt ? Source::kHipblasLtBench : Source::kRocblasBench, name,
                 groups_of(*function, options, type, log), log.at});
}

// "{ rocblas_function: "rocblas_sgemm", transA: 'N', M: 40, ..., call_count: 1 }", or hipBLASLt's
// "{ function: matmul, ... }".
void read_rocblas_profile(std::string_view text, LibraryLog& log) {
  const std::size_t end = text.find('}');
  if (end == std::string_view::npos) fail("it is cut short before its closing brace");
  const std::size_t start = text.starts_with('{') ? 1 : 0;
  Arguments keys;
  for (const std::string_view pair : split_arguments(text.substr(start, end - start))) {
    const std::size_t colon = pair.find(':');
    if (colon == std::string_view::npos) continue;
    keys[lowercase(unquoted(pair.substr(0, colon)))].push_back(unquoted(pair.substr(colon + 1)));
  }
  std::string_view name = last_of(keys, "rocblas_function function", "");
  if (name.starts_with(kPrefix)) name.remove_prefix(kPrefix.size());
  const bool is_lt = name == "matmul";
  const std::optional<BlasProduct> function = find_product(is_lt ? "gemm" : name, log);
  if (!function) return;
  log.tally.add({is_lt ? Source::kHipblasLtProfile : Source::kRocblasProfile, name,
                 groups_of(*function, keys, function->type, log), log.at});
}

}  // namespace archsim::logs
