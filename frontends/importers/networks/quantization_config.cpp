#include "frontends/importers/networks/quantization_config.hpp"

#include <algorithm>
#include <array>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"

namespace archsim {
namespace {

using Json = nlohmann::json;
using Spellings = std::initializer_list<const char*>;

constexpr std::array kSections = {"quantization_config", "compression_config", "quantization"};
constexpr std::int64_t kHeadLayer = -1;

const Json& first_set(const Json& object, Spellings keys) {
  for (const char* key : keys) {
    if (is_set(member_of(object, key))) return object.at(key);
  }
  static const Json none;
  return none;
}

const Json& section_of(const Json& keys) {
  return first_set(keys, {kSections[0], kSections[1], kSections[2]});
}

// Some quantisers nest what they say of the weights, and each in its own way.
const Json* weights_in(const Json* settings) {
  const Json& inner =
      first_set(*settings, {"weights", "weight", "weight_quant_params", "global_quant_config",
                            "quant_config", "quantization", "quant_type", "default", "_data"});
  return inner.is_object() ? weights_in(&inner) : settings;
}

// All the words that may name a format.
std::string names_in(const Json& settings) {
  std::string names;
  for (const char* key : {"quant_algo", "quant_type", "dtype", "weights", "format", "mode", "type",
                          "data_type", "quant_method"}) {
    const Json& value = member_of(settings, key);
    if (!value.is_null() && (!value.is_object() || std::string_view(key) == "quant_type"))
      names += lowercase(text_of(value)) + " ";
  }
  return names;
}

// Empty unless it is one of archsim's narrow types.
std::optional<DType> narrow_type(std::int64_t bits, const std::string& names) {
  const auto says = [&](Spellings words) {
    return std::ranges::any_of(words, [&](const char* word) { return contains(names, word); });
  };
  if (bits == 0 && says({"fp4", "nf4", "int4", "w4"})) bits = 4;
  if (bits == 0 && says({"fp8", "float8", "int8", "w8", "eetq"})) bits = 8;
  if (bits == 4) return says({"fp4", "nf4", "float "}) ? DType::kFp4 : DType::kInt4;
  if (bits == 8) return says({"fp8", "float8", "float "}) ? DType::kFp8 : DType::kInt8;
  return {};
}

std::int64_t whole_number(const Json& settings, Spellings keys) {
  const Json& value = first_set(settings, keys);
  // A group of -1 is all of a column, whose one scale is left out.
  return value.is_null()
             ? 0
             : std::max<std::int64_t>(0, parse_integer(*keys.begin(), text_of(value), -1, 1 << 30));
}

std::int64_t bits_in(const Json& settings) {
  return whole_number(settings, {"bits", "num_bits", "nbits", "w_bit", "wbits"});
}

// The weights for which scales take 16 bits.
std::int64_t group_in(const Json& weights, DType type, const std::string& names) {
  const std::int64_t stated = whole_number(weights, {"group_size", "q_group_size", "groupsize"});
  // NVFP4 has an 8-bit scale for 16 weights, and the MX formats one for 32.
  if (contains(names, "mx")) return 64;
  if (type == DType::kFp4) return stated == 0 ? 32 : 2 * stated;
  // MLX, which names no method, has an offset beside each scale.
  return names.empty() || names == "affine " ? stated / 2 : stated;
}

std::optional<DType> activations_in(const Json& settings, const std::string& names, DType type) {
  const Json& inputs = first_set(
      settings.contains("global_quant_config") ? settings.at("global_quant_config") : settings,
      {"input_activations", "input_tensors"});
  if (inputs.is_object()) return narrow_type(bits_in(inputs), names_in(inputs));
  if (settings.contains("weights") || contains(names, "a16") || contains(names, "only")) return {};
  if (contains(names, "w4a8")) return DType::kFp8;
  if (type == DType::kFp8 || contains(names, "nvfp4") || contains(names, "w8a8")) return type;
  return {};
}

// Empty if archsim has no such type.
std::optional<ProductFormat> format_in(const Json& settings) {
  if (is_set(first_set(settings, {"load_in_8bit", "_load_in_8bit"})))
    return ProductFormat{DType::kInt8};
  if (is_set(first_set(settings, {"load_in_4bit", "_load_in_4bit"}))) {
    // bitsandbytes has a scale for 64 weights: of 32 bits, or of 8 if it quantises those too.
    return ProductFormat{DType::kFp4,
                         is_set(member_of(settings, "bnb_4bit_use_double_quant")) ? 128 : 32};
  }
  const Json& weights = *weights_in(&settings);
  const std::string own = names_in(weights);
  const std::string all = &weights == &settings ? own : own + names_in(settings);
  const std::optional<DType> type =
      narrow_type(bits_in(weights), weights.contains("type") ? own : all);
  if (!type) return {};
  ProductFormat format{*type, group_in(weights, *type, all), activations_in(settings, all, *type)};
  if (format.activations && bits_of(*format.activations) < bits_of(*type)) format.activations = {};
  return format;
}

// A list may hold lists.
void add_patterns(ModulePatterns& patterns, const Json& list) {
  for (const Json& each : list) {
    if (each.is_array()) add_patterns(patterns, each);
    // A name with a capital is that of a class of modules, such as Linear.
    if (each.is_string() && text_of(each).substr(0, 1) == lowercase(text_of(each).substr(0, 1)))
      patterns.add(text_of(each));
  }
}

// Some modules may have settings of their own. MLX has them among its other keys.
std::map<Json, ModulePatterns> modules_by_settings(const Json& settings) {
  std::map<Json, ModulePatterns> own;
  const Json& listed =
      first_set(settings, {"quantized_layers", "extra_config", "dynamic", "layer_quant_config"});
  for (const auto& [name, stated] : (listed.is_object() ? listed : settings).items()) {
    if (!stated.is_object() || (!listed.is_object() && !contains(name, "."))) continue;
    Json whole = stated;
    if (!stated.contains("quant_algo") && !stated.contains("weight")) {
      for (const char* key : {"bits", "group_size", "quant_method"})
        whole.emplace(key, member_of(settings, key));
    }
    if (name.starts_with("-:")) whole = {{"bits", 16}};
    const bool has_sign = name.starts_with("-:") || name.starts_with("+:");
    own[whole].add(has_sign ? "re:" + name.substr(2)
                            : (name.starts_with(".*") ? "re:" : "") + name);
  }
  return own;
}

// Routers and other small products stay wide.
std::vector<std::pair<std::string, std::string>> products_and_modules(
    const Layer& layer, const ExpertModules& modules) {
  std::vector<std::pair<std::string, std::string>> all;
  if (layer.attention.heads > 0) {
    all = {{"attn.q", "self_attn.q_proj"},
           {"attn.k", "self_attn.k_proj"},
           {"attn.v", "self_attn.v_proj"},
           {"attn.kv", "self_attn.k_proj"},
           {"attn.out", "self_attn.o_proj"}};
    for (const char* part : {"q", "k", "v"})
      all.emplace_back(fmt::format("cross.{}", part), fmt::format("encoder_attn.{}_proj", part));
    all.emplace_back("cross.out", "encoder_attn.o_proj");
  }
  if (layer.attention.gate_width > 0) all.emplace_back("attn.gate", "self_attn.q_proj");
  if (layer.attention.latent.rank > 0) {
    all.insert(all.end(), {{"attn.q_down", "self_attn.q_a_proj"},
                           {"attn.kv_down", "self_attn.kv_a_proj_with_mqa"},
                           {"attn.k_up", "self_attn.kv_b_proj"},
                           {"attn.v_up", "self_attn.kv_b_proj"},
                           {"index.q", "self_attn.indexer.wq_b"},
                           {"index.k", "self_attn.indexer.wk"}});
  }
  if (layer.attention.compressed.query_rank > 0) {
    all.insert(all.end(), {{"attn.q_down", "self_attn.q_a_proj"},
                           {"attn.out_down", "self_attn.o_proj"},
                           {"index.q", "self_attn.indexer.wq_b"}});
  }
  if (layer.recurrence.kind != Recurrence::Kind::kNone) {
    all.insert(all.end(), {{"ssm.in", "linear_attn.in_proj.qkv"},
                           {"ssm.gate", "linear_attn.in_proj.z"},
                           {"ssm.out", "linear_attn.o_proj"}});
  }
  const auto add_mlp = [&](const std::string& name, const std::string& module) {
    for (const char* part : {".gate", ".up", ".down"})
      all.emplace_back(name + part, module + part + "_proj");
    all.emplace_back(name + ".gate_up", module + ".up_proj");
  };
  if (layer.mlp_width > 0) add_mlp("mlp", "mlp");
  if (layer.experts.count > 0) add_mlp("experts", modules.routed + ".0");
  if (layer.experts.shared_width > 0) add_mlp("shared", modules.shared);
  return all;
}

}  // namespace

bool Quantization::reads(std::string_view key) {
  return std::ranges::find(kSections, key) != kSections.end();
}

bool Quantization::is_stated(const Json& keys) { return !section_of(keys).is_null(); }

Quantization::Quantization(const ConfigFile& file, Uncosted& uncosted) {
  if (!is_stated(file.keys())) return;
  const Json& section = section_of(file.keys());
  const Json& settings =
      member_of(section, "quantization").is_object() ? section.at("quantization") : section;
  const auto name = std::ranges::find_if(
      kSections, [&](const char* key) { return is_set(member_of(file.keys(), key)); });
  at_place({"", file.line_of(*name)}, [&] {
    if (!settings.is_object()) fail("{} must be an object", *name);
    Scheme wide;
    for (const char* key : {"modules_to_not_convert", "ignore", "ignored_layers", "exclude",
                            "exclude_modules", "llm_int8_skip_modules", "skip_modules"}) {
      add_patterns(wide.targets, member_of(settings, key));
    }
    if (!wide.targets.empty()) schemes_.push_back(std::move(wide));
    // Beside plain fp8, the routed experts may be in MXFP4.
    if (file.word(file.keys(), "expert_dtype") == "fp4" && names_in(settings) == "fp8 ") {
      schemes_.push_back({ProductFormat{DType::kFp4, 64, DType::kFp8}});
      schemes_.back().targets.add("experts");
    }
    read_schemes(settings, uncosted);
    const Json& cache = first_set(settings, {"kv_cache_scheme", "kv_cache_quant_algo"});
    cache_ = narrow_type(bits_in(cache),
                         cache.is_object() ? names_in(cache) : lowercase(text_of(cache)));
    if (is_set(cache) && !cache_) uncosted.add("the format of its kv_cache_scheme");
  });
  const std::string sparsity =
      file.word(member_of(settings, "sparsity_config"), "sparsity_structure");
  if (contains(sparsity, ":")) uncosted.add("sparsity_config " + quote(sparsity));
}

void Quantization::read_schemes(const Json& settings, Uncosted& uncosted) {
  const auto scheme_of = [&](const Json& stated) {
    const Scheme scheme{format_in(stated)};
    const std::int64_t bits = bits_in(*weights_in(&stated));
    if (!scheme.format && bits < 16) {
      uncosted.add(fmt::format("quantization_config {}{}, for which it has no type",
                               quote(trim(names_in(settings))),
                               bits == 0 ? "" : fmt::format(" with {} bits", bits)));
    }
    return scheme;
  };
  std::map<Json, ModulePatterns> own = modules_by_settings(settings);
  for (auto& [stated, targets] : own)
    schemes_.push_back({scheme_of(stated).format, std::move(targets)});

  const std::string names = names_in(settings);
  const bool is_mlx = names == "affine " || (names.empty() && bits_in(settings) > 0);
  includes_head_ = is_set(member_of(settings, "lm_head")) || is_mlx;
  if (contains(names, "mixed_precision") && !own.empty()) return;
  const Json& groups = member_of(settings, "config_groups");
  std::vector<Scheme> for_all;
  for (const Json& group : is_set(groups) ? groups : Json::array({settings})) {
    Scheme scheme = scheme_of(group);
    add_patterns(scheme.targets, first_set(group, {"targets", "modules_in_block_to_quantize"}));
    if (text_of(member_of(group, "quant_method")) == "mxfp4") scheme.targets.add("experts");
    (scheme.targets.empty() ? for_all : schemes_).push_back(std::move(scheme));
  }
  schemes_.insert(schemes_.end(), for_all.begin(), for_all.end());
}

std::optional<ProductFormat> Quantization::of_module(std::int64_t layer,
                                                     const std::string& module) const {
  for (const auto& [format, targets] : schemes_) {
    if (targets.empty() ? layer != kHeadLayer || includes_head_ : targets.has(layer, module))
      return format;
  }
  return {};
}

ProductFormats Quantization::of_layer(std::int64_t number, const Layer& layer,
                                      const ExpertModules& modules) const {
  ProductFormats formats;
  if (schemes_.empty()) return formats;
  for (const auto& [product, module] : products_and_modules(layer, modules)) {
    if (const auto format = of_module(number, module)) formats[product] = *format;
  }
  return formats;
}

ProductFormats Quantization::of_head() const {
  const std::optional<ProductFormat> format = of_module(kHeadLayer, "lm_head");
  return format ? ProductFormats{{"head", *format}} : ProductFormats{};
}

}  // namespace archsim
