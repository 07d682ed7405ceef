#include "frontends/importers/networks/onnx/fused_operators.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "archsim/support/error.hpp"
#include "frontends/importers/networks/onnx/shapes.hpp"

namespace archsim::onnx {
namespace {

struct Definition {
  std::string_view types;
  // "INPUTS > OUTPUTS; RESULT = TYPE INPUTS ATTRIBUTE=N; ...". Q and DQ quantise and dequantise,
  // and ACT is the call's activation. The first step that gives y takes the call's name.
  std::string_view text;
};

// The step that a quantised operator of one input or two wraps is its name without "QLinear".
constexpr std::string_view kQuantisedUnary =
    "x xs xz ys yz > y; x = DQ x xs xz; y = PLAIN x; y = Q y ys yz";
constexpr std::string_view kQuantisedBinary =
    "a as az b bs bz ys yz c > y; a = DQ a as az; b = DQ b bs bz; y = PLAIN a b c; y = Q y ys yz";

constexpr auto kDefinitions = std::to_array<Definition>({
    {"QLinearSigmoid QLinearLeakyRelu QLinearSoftmax QLinearAveragePool QLinearGlobalAveragePool "
     "QLinearReduceMean",
     kQuantisedUnary},
    {"QLinearConv QLinearMatMul QLinearAdd QLinearMul", kQuantisedBinary},
    {"QLinearWhere",
     "c a as az b bs bz ys yz > y; a = DQ a as az; b = DQ b bs bz; y = Where c a b; y = Q y ys yz"},
    {"QGemm",
     "a as az b bs bz c ys yz > y; a = DQ a as az; b = DQ b bs bz; y = Gemm a b c; y = Q y ys? yz"},
    {"MatMulIntegerToFloat",
     "a b as bs az bz c > y; y = MatMulInteger a b; y = DQ y as; y = Add y c?"},
    {"DynamicQuantizeMatMul",
     "a b bs bz c > y; a = DynamicQuantizeLinear a; y = MatMulInteger a b; y = DQ y bs; "
     "y = Add y c?"},
    {"MatMulBnb4", "a b > y; y = MatMulNBits a b float_codes=1"},
    {"FusedConv", "x w b z > y; y = Conv x w b; y = Add y z?; y = ACT y"},
    {"NhwcConv NhwcFusedConv",
     "x w b z > y; y = Conv x w b channels_last=1 filters_last=1; y = Add y z?; y = ACT y"},
    {"nchwc.Conv", "x w b z > y; y = BlockedConv x w b; y = Add y z?; y = ACT y"},
    {"NhwcMaxPool", "x > y; y = MaxPool x channels_last=1"},
    {"FusedGemm GemmFloat8", "a b c > y; y = Gemm a b c; y = ACT y"},
    {"FusedMatMul TransposeMatMul FusedMatMulActivation", "a b > y; y = MatMul a b; y = ACT y"},
    {"GemmFastGelu", "a b c > y; y = MatMul a b; y = Add y c?; y = Gelu y"},
    {"BiasGelu FastGelu", "x b > y; x = Add x b?; y = Gelu x"},
    {"BiasSplitGelu", "x b > y; x = Add x b; y = SplitGelu x"},
    {"BiasAdd BiasDropout", "x b skip > y; y = Add x b; y = Add y skip?"},
    {"SkipLayerNormalization",
     "x skip g b c > y - - sum; x = Add x c?; sum = Add x skip; y = LayerNormalization sum g b"},
    {"SkipSimplifiedLayerNormalization",
     "x skip g c > y - - sum; x = Add x c?; sum = Add x skip; y = RMSNormalization sum g"},
    {"BiasSoftmax", "x b > y; x = Add x b; y = Softmax x opset=11"},
    {"GroupNorm", "x g b > y; y = GroupNormalization x g b; y = ACT y"},
    // Positions that are not given are looked up all the same, one for each token.
    {"EmbedLayerNormalization",
     "ids kinds words places segments g b > y - sum; w = Gather words ids; p = Gather places ids; "
     "s = Gather segments kinds?; sum = Add w p; sum = Add sum s?; y = LayerNormalization sum g b"},
    {"QEmbedLayerNormalization",
     "ids kinds words places segments g b - ws > y; w = Gather words ids; w = DQ w ws; "
     "p = Gather places ids; s = Gather segments kinds?; w = Add w p; w = Add w s?; "
     "y = LayerNormalization w g b"},
    {"ProjectingAttention DecoderMaskedSelfAttention",
     "x w b - past mask length > y present; x = MatMul x w; x = Add x b?; "
     "y present = SelfAttention x - - past mask length"},
    {"QAttention",
     "x w b xs - - - - past > y present; x = MatMulInteger x w; x = DQ x xs; x = Add x b; "
     "y present = SelfAttention x - - past"},
});

std::string replaced(std::string text, std::string_view word, std::string_view by) {
  const std::size_t at = text.find(word);
  return at == std::string::npos ? text : text.replace(at, word.size(), by);
}

// Its inputs come in threes: codes, scale and zero point.
std::string quantised_concat(const Call& call) {
  std::string inputs = "ys yz";
  std::string steps;
  std::string parts;
  for (int input = 2; input < call.input_count(); input += 3) {
    inputs += fmt::format(" x{0} s{0} -", input);
    steps += fmt::format("x{0} = DQ x{0} s{0}; ", input);
    parts += fmt::format(" x{}", input);
  }
  return fmt::format("{} > y; {}y = Concat{}; y = Q y ys yz", inputs, steps, parts);
}

Names words_in(std::string_view text) {
  Names words;
  for (const std::string_view word : split(trim(text), ' '))
    words.emplace_back(word == "-" ? "" : word);
  return words;
}

Node parse_step(std::string_view step) {
  const std::size_t equals = step.find('=');
  const Names words = words_in(step.substr(equals + 1));
  Node node{.type = words[0], .outputs = words_in(step.substr(0, equals))};
  if (node.type == "Q") node.type = "QuantizeLinear";
  if (node.type == "DQ") node.type = "DequantizeLinear";
  for (const std::string& word : std::span(words).subspan(1)) {
    if (contains(word, "=")) {
      const auto [key, number] = split_assignment(node.type, word);
      node.attributes[key].numbers = {parse_real(key, number)};
    } else {
      node.inputs.push_back(word);
    }
  }
  return node;
}

}  // namespace

std::string_view plain_type(const Node& node) {
  static const std::map<std::string_view, std::string_view> renamed = {
      {"SimplifiedLayerNormalization", "RMSNormalization"},
      {"QuickGelu", "Swish"},
      {"DynamicQuantizeLSTM", "LSTM"},
      {"MemcpyFromHost", "Identity"},
      {"MemcpyToHost", "Identity"},
      {"OptionalGetElement", "Identity"},
  };
  std::string_view type = node.type;
  if (type.starts_with("ms.")) type.remove_prefix(3);
  // ONNX Runtime's operator of that name also makes the queries, keys and values.
  if (type == "Attention" && node.attributes.contains("num_heads")) return "ProjectingAttention";
  // It rewrites these two as convolutions of one channel and one tap.
  if (type == "nchwc.Conv" && contains(node.name, "_bn_nchwc")) return "BatchNormalization";
  if (type == "nchwc.Conv" && contains(node.name, "_mul_nchwc")) return "BatchNormalization";
  if (type.starts_with("nchwc.") && type != "nchwc.Conv") type.remove_prefix(6);
  const auto found = renamed.find(type);
  return found == renamed.end() ? type : found->second;
}

std::string definition_of(const Call& call) {
  if (call.type == "QLinearConcat") return quantised_concat(call);
  const auto found =
      std::ranges::find_if(kDefinitions, [&](const Definition& one) { return call.is(one.types); });
  if (found == kDefinitions.end()) return "";
  std::string activation = call.flag("activation") ? "Swish" : call.text("activation");
  if (activation.empty() || activation == "NONE") activation = "Identity";
  if (activation == "RELU" || activation == "GELU")
    activation = activation[0] == 'R' ? "Relu" : "Gelu";
  if (!has_shape_rule(activation)) throw Unsupported("with the activation " + quote(activation));
  return replaced(replaced(std::string(found->text), "ACT", activation), "PLAIN",
                  replaced(std::string(call.type), "QLinear", ""));
}

Graph parse_definition(std::string_view definition) {
  const std::vector<std::string_view> steps = split(definition, ';');
  const std::vector<std::string_view> sides = split(steps[0], '>');
  Graph function;
  for (const std::string& input : words_in(sides[0])) function.inputs.emplace_back().name = input;
  function.outputs = words_in(sides[1]);
  bool is_name_taken = false;
  for (const std::string_view step : std::span(steps).subspan(1)) {
    Node& node = function.nodes.emplace_back(parse_step(step));
    const bool takes_name = node.outputs[0] == "y" && !std::exchange(is_name_taken, true);
    if (!takes_name) node.name = "." + lowercase(node.type);
  }
  return function;
}

}  // namespace archsim::onnx
