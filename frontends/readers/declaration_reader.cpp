#include "frontends/readers/declaration_reader.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "archsim/ops/conv.hpp"
#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "archsim/support/math.hpp"
#include "frontends/readers/window_fields.hpp"

namespace archsim {
namespace {

constexpr std::int64_t kMaxAddress = std::int64_t{1} << 60;
constexpr std::int64_t kMaxSlots = 256;

// ROWSxCOLS, after up to `most_axes` - 2 more sizes.
std::vector<std::int64_t> read_shape(const Sentence& sentence, Variables& variables,
                                     std::size_t most_axes) {
  const std::string& text = sentence.require("shape");
  const Names parts = variables.sizes(text);
  if (parts.size() < 2 || parts.size() > most_axes) {
    fail("shape is written {}ROWSxCOLS, not {}", most_axes > 2 ? "[BATCHx...]" : "", quote(text));
  }
  std::vector<std::int64_t> shape;
  Count elements = 1;
  for (const std::string_view part : parts) {
    elements *=
        shape.emplace_back(variables.integer("a shape's size", part, 1, limits::kTensorElements));
    if (elements > limits::kTensorElements) fail("this shape is over the limit of 2^50 elements");
  }
  return shape;
}

std::string read_name(const Sentence& sentence) {
  if (sentence.words.empty() || !is_identifier(sentence.words[0])) {
    fail("{} needs a name of letters, digits and _", sentence.keyword);
  }
  return sentence.words[0];
}

// The parts that tensors and buffers have in common.
template <class Storage>
Storage read_common(const Sentence& sentence, DType default_type, Variables& variables) {
  Storage storage;
  storage.name = read_name(sentence);
  storage.line = sentence.line;
  storage.role =
      static_cast<Role>(choose("role", variables.word(sentence.require("role")), role_names()));
  const std::string* type = sentence.find("dtype");
  storage.dtype = type != nullptr ? parse_storage_type(variables.word(*type)) : default_type;
  if (const std::string* order = sentence.find("order")) {
    storage.order = static_cast<Order>(choose("order", variables.word(*order), order_names()));
  }
  if (const std::string* sparsity = sentence.find("sparsity")) {
    storage.sparsity = parse_sparsity(variables.word(*sparsity));
  }
  storage.group = variables.integer(sentence, "group", 0, limits::kDimension, 0);
  if (storage.group != 0 && (storage.role != Role::kB || !is_quantised(storage.dtype))) {
    fail("group gives scales to weights: it needs role=b, and a dtype of 8 bits or fewer");
  }
  return storage;
}

enum class View : std::uint8_t { kIm2col, kPool, kTaps, kNone };

// Adds the view's own keys to `keys`.
View view_of(const Sentence& sentence, const InstructionSet& set, Names& keys) {
  const std::string* word = sentence.find("view");
  if (word == nullptr) return View::kNone;
  Names views = {"im2col", "pool"};
  if (set.has_warps) views.emplace_back("taps");
  const auto view = static_cast<View>(choose("view", *word, views));
  const Names more = view == View::kPool
                         ? Names{"rows", "stride"}
                         : Names{"images", "h", "w", "c", "r", "s", "stride", "pad", "dilation"};
  keys.insert(keys.end(), more.begin(), more.end());
  return view;
}

void read_tensor_shape(const Sentence& sentence, Variables& variables, Tensor& tensor) {
  std::vector<std::int64_t> shape = read_shape(sentence, variables, limits::kRank);
  tensor.rows = shape[shape.size() - 2];
  tensor.cols = shape.back();
  shape.resize(shape.size() - 2);
  tensor.batch = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
  if (shape.size() > 1) tensor.outer = std::move(shape);
}

void read_view(const Sentence& sentence, View kind, Variables& variables, Tensor& tensor) {
  if (kind == View::kNone) return;
  const bool by_column = tensor.order == Order::kCol;
  if ((by_column && kind != View::kIm2col) || tensor.panel != 0 || tensor.home == Home::kScratch) {
    fail("a view cannot have panel or home=scratch, and only view=im2col can have order=col");
  }
  if (kind == View::kPool) {
    const PoolView view{
        variables.integer(sentence, "rows", 1, limits::kTensorElements / tensor.cols),
        variables.integer(sentence, "stride", 1, limits::kDimension)};
    if (tensor.rows != ceil_div(view.rows, view.stride)) {
      fail("rows={} at stride={} give a shape with {} rows, not {}", view.rows, view.stride,
           ceil_div(view.rows, view.stride), tensor.rows);
    }
    tensor.pool = view;
    return;
  }
  const Window window = read_window(sentence, "images", variables);
  check_window(window);
  const Gemm gemm = as_gemm({.window = window, .wgrad = by_column});
  tensor.by_taps = kind == View::kTaps;
  if (tensor.by_taps) {
    if (tensor.batch % (window.r * window.s) != 0 || tensor.rows != gemm.m ||
        tensor.cols < window.c) {
      fail("these windows make {} matrices for each group, of {} rows and at least {} columns",
           window.r * window.s, gemm.m, window.c);
    }
  } else if (tensor.rows != gemm.m || tensor.cols != gemm.k) {
    fail("these windows make a {}x{} matrix, not {}x{}", gemm.m, gemm.k, tensor.rows, tensor.cols);
  }
  if (window.images * window.h * window.w * window.c >
      limits::kTensorElements /
          (tensor.by_taps ? tensor.batch / (window.r * window.s) : tensor.batch)) {
    fail("these images are over the limit of 2^50 elements");
  }
  tensor.im2col = window;
}

}  // namespace

Tensor read_tensor(const Sentence& sentence, const InstructionSet& set, DType default_type,
                   Variables& variables) {
  Names keys = {"role", "shape", "dtype",  "address", "order",
                "home", "panel", "zeroed", "view",    "group"};
  if (std::ranges::count(set.buffer_keys, "sparsity") > 0) keys.emplace_back("sparsity");
  if (set.has_warps) keys.emplace_back("of");
  const View view = view_of(sentence, set, keys);
  sentence.allow(keys, 1);

  auto tensor = read_common<Tensor>(sentence, default_type, variables);
  read_tensor_shape(sentence, variables, tensor);
  tensor.address = variables.integer(sentence, "address", 0, kMaxAddress);
  tensor.panel = variables.integer(sentence, "panel", 1, tensor.pitch(), 0);
  tensor.zeroed = variables.flag(sentence, "zeroed");
  if (const std::string* home = sentence.find("home")) {
    const std::string& word =
        set.tensor_homes[choose("home", variables.word(*home), set.tensor_homes)];
    tensor.home = static_cast<Home>(choose("home", word, home_names()));
  }
  if (tensor.sparsity.is_sparse() && (view != View::kNone || tensor.panel != 0)) {
    fail("a sparse tensor cannot have a view or panels");
  }
  if (tensor.group != 0 && view != View::kNone) fail("a tensor with a group cannot have a view");
  read_view(sentence, view, variables, tensor);
  return tensor;
}

Tensor read_other_view(const Sentence& sentence, const InstructionSet& set, const Tensor& stored,
                       Variables& variables) {
  Names keys = {"of", "shape"};
  const View view = view_of(sentence, set, keys);
  keys.emplace_back("view");
  sentence.allow(keys, 1);
  Tensor tensor{.name = read_name(sentence), .line = sentence.line};
  read_tensor_shape(sentence, variables, tensor);
  read_view(sentence, view, variables, tensor);
  if (stored.of || stored.sparsity.is_sparse() || stored.group != 0) {
    fail("of needs a dense tensor that has storage of its own and no scales, and {} is not one",
         stored.name);
  }
  if (tensor.stored_elements() != stored.stored_elements()) {
    fail("this shape stores {} elements, and {} has {}", tensor.stored_elements(), stored.name,
         stored.stored_elements());
  }
  return tensor;
}

Buffer read_buffer(const Sentence& whole, const InstructionSet& set, DType default_type,
                   Variables& variables) {
  Names keys = {"in", "role", "shape", "dtype", "group"};
  keys.insert(keys.end(), set.buffer_keys.begin(), set.buffer_keys.end());
  // Without the model's own keys, which may be spelt like those that other models' buffers take.
  Sentence sentence = whole;
  for (const OptionSpec& spec : set.buffer_attributes) {
    keys.emplace_back(spec.key);
    std::erase_if(sentence.fields, [&](const auto& field) { return field.key == spec.key; });
  }
  whole.allow(keys, 1);
  auto buffer = read_common<Buffer>(sentence, default_type, variables);
  for (const OptionSpec& spec : set.buffer_attributes) {
    if (whole.find(spec.key) == nullptr) continue;
    buffer.attributes.emplace(spec.key, variables.integer(whole, spec.key, spec.least, spec.most));
  }
  buffer.space = choose("space", variables.word(sentence.require("in")), set.spaces);
  const std::vector<std::int64_t> shape = read_shape(sentence, variables, 2);
  buffer.rows = shape[0];
  buffer.cols = shape[1];
  buffer.slots = variables.integer(sentence, "slots", 1, kMaxSlots, 1);
  buffer.pad = variables.integer(sentence, "pad", 0, 1024, 0);
  buffer.copies = variables.integer(sentence, "copies", 1, 32, 1);
  buffer.partial = variables.flag(sentence, "partial");
  buffer.stream = variables.flag(sentence, "stream");
  if (Count{buffer.across()} * (buffer.along() + buffer.pad) * buffer.slots >
      limits::kTensorElements) {
    fail("this buffer is over the limit of 2^50 elements");
  }
  return buffer;
}

}  // namespace archsim
