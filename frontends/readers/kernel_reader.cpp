#include "frontends/readers/kernel_reader.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "archsim/support/words.hpp"
#include "core/support/embedded.hpp"
#include "frontends/readers/npy_reader.hpp"
#include "frontends/readers/source_text.hpp"

namespace archsim {
namespace {

using simt::Type;

constexpr std::int64_t kMaxSourceBytes = 1 << 24;

Type array_type(const std::string& word) {
  static const Names names = {"fp32",  "fp64",   "fp16",  "bf16",   "tf32",  "int8",  "uint8",
                              "int16", "uint16", "int32", "uint32", "int64", "uint64"};
  constexpr std::array kTypes = {Type::kF32, Type::kF64, Type::kF16, Type::kBf16, Type::kF32,
                                 Type::kS8,  Type::kU8,  Type::kS16, Type::kU16,  Type::kS32,
                                 Type::kU32, Type::kS64, Type::kU64};
  static const std::map<std::string, std::string> in_c = {
      {"float", "fp32"},    {"float32", "fp32"}, {"double", "fp64"},
      {"float64", "fp64"},  {"half", "fp16"},    {"float16", "fp16"},
      {"bfloat16", "bf16"}, {"int", "int32"},    {"unsigned", "uint32"}};
  const auto usual = in_c.find(lowercase(word));
  return kTypes[choose("type", usual != in_c.end() ? usual->second : word, names)];
}

void convert(simt::ArraySpec& spec, Type type) {
  if (type == spec.type) return;
  std::string contents(spec.count * bytes_in(type), 0);
  for (std::int64_t at = 0; at < spec.count; ++at) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &spec.contents[at * bytes_in(spec.type)], bytes_in(spec.type));
    const double value = value_of(spec.type, bits);
    bits =
        is_float(type) || is_float(spec.type) ? bits_for(type, value) : extended(spec.type, bits);
    if (!is_float(type) && value_of(type, bits) != value)
      fail("element {} of its file is {}, which this dtype cannot hold", at, value);
    std::memcpy(&contents[at * bytes_in(type)], &bits, bytes_in(type));
  }
  spec.type = type;
  spec.contents = std::move(contents);
}

}  // namespace

cuda::File read_kernel_file(const std::string& name, const std::string& path) {
  const auto bundled = std::ranges::find(bundled_kernels(), name, &EmbeddedFile::name);
  std::error_code ignored;
  if (bundled != bundled_kernels().end() && !std::filesystem::exists(path, ignored))
    return {name, std::string(bundled->text)};
  return {path, read_text(path, kMaxSourceBytes).text};
}

KernelReader::KernelReader(const std::string& trace_file, Variables& variables,
                           const TraceOverrides& overrides)
    : folder_(std::filesystem::path(trace_file).parent_path()),
      variables_(variables),
      overrides_(overrides) {}

std::string KernelReader::path_of(const std::string& name) const {
  return (folder_ / name).lexically_normal();
}

std::uint64_t KernelReader::add(simt::ArraySpec spec) {
  if (std::ssize(*arrays_) + 1 == simt::DeviceMemory::kMaxArrays)
    fail("more arrays than the limit of {}", simt::DeviceMemory::kMaxArrays);
  bytes_ += spec.bytes();
  if (spec.bytes() > simt::DeviceMemory::kMaxArrayBytes || bytes_ >= simt::DeviceMemory::kMaxBytes)
    fail("an array may take 4 GiB, and all together 8 GiB");
  arrays_->push_back(std::move(spec));
  return simt::DeviceMemory::address_of(arrays_->size());
}

void KernelReader::read_array(const Sentence& sentence) {
  sentence.allow({"name", "dtype", "count", "init"});
  const std::string name = variables_.word(sentence.require("name"));
  if (!is_identifier(name))
    fail("an array's name has letters, digits and _, unlike {}", quote(name));
  if (declared_.contains(name)) fail("there is an array called {} already", quote(name));
  if (std::ranges::count(*arrays_, name, &simt::ArraySpec::name) > 0)
    fail("an earlier kernel uses the variable {}; put this array before it", quote(name));
  const std::string init =
      sentence.find("init") != nullptr ? variables_.word(sentence.require("init")) : "zeros";
  simt::ArraySpec spec;
  if (lowercase(init).ends_with(".npy")) {
    spec = read_npy_exactly(path_of(init));
    if (const std::string* type = sentence.find("dtype"))
      convert(spec, array_type(variables_.word(*type)));
    if (variables_.integer(sentence, "count", 1, simt::DeviceMemory::kMaxArrayBytes, spec.count) !=
        spec.count)
      fail("{} has {} elements; leave out count", quote(init), spec.count);
  } else {
    spec.init = static_cast<simt::ArraySpec::Init>(
        choose("init, or .npy file,", init, {"zeros", "ones", "iota", "random"}));
    spec.type = sentence.find("dtype") != nullptr
                    ? array_type(variables_.word(sentence.require("dtype")))
                    : Type::kF32;
    spec.count = variables_.integer(sentence, "count", 1, simt::DeviceMemory::kMaxArrayBytes);
  }
  spec.name = name;
  spec.seed = overrides_.seed;
  add(std::move(spec));
  declared_[name] = arrays_->size();
}

// A file's variable is the same one whatever the file is compiled with, if it starts the same.
std::uint64_t KernelReader::place(const std::string& file, simt::ArraySpec variable) {
  if (const auto found = declared_.find(variable.name); found != declared_.end()) {
    const std::int64_t bytes = (*arrays_)[found->second - 1].bytes();
    if (bytes > variable.bytes())
      fail("the array {} has {} bytes, and the variable of that name only {}", quote(variable.name),
           bytes, variable.bytes());
    return simt::DeviceMemory::address_of(found->second);
  }
  std::uint64_t& address =
      variables_placed_[{file, variable.name, variable.count, variable.contents}];
  if (address == 0) address = add(std::move(variable));
  return address;
}

const KernelReader::Loaded& KernelReader::load(const std::string& name, const Names& defines,
                                               const std::string& entry) {
  const bool is_ptx = lowercase(name).ends_with(".ptx");
  if (is_ptx && !defines.empty())
    fail("defines are for a .cu file, and {} is compiled already", quote(name));
  const std::string path = path_of(name);
  Loaded& loaded = loaded_[{path, defines, contains(entry, "<") && !is_ptx ? entry : ""}];
  if (loaded.module) return loaded;
  const bool is_handed_in = overrides_.handed_in && overrides_.handed_in->name == name;
  const cuda::File source = is_handed_in ? *overrides_.handed_in : read_kernel_file(name, path);
  if (!is_ptx && !compiler_) compiler_.emplace();
  loaded.sources = cuda::sources_of(source);
  loaded.module = std::make_unique<cuda::LinkedModule>(
      is_ptx ? source
             : cuda::File{source.name + " as PTX",
                          compiler_->ptx_of({source, defines, {}, is_handed_in}, entry)},
      [this, path](simt::ArraySpec variable) { return place(path, std::move(variable)); });
  return loaded;
}

simt::Dim3 KernelReader::sizes(const Sentence& sentence, std::string_view key) {
  const Names parts = variables_.sizes(sentence.require(key));
  if (parts.size() > 3) fail("{} has up to three sizes, as in 16x16", key);
  simt::Dim3 own;
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    own.sizes[axis] = variables_.integer(key, parts[axis], 1, std::int64_t{1} << 31);
  return own;
}

Names KernelReader::words(const Sentence& sentence, std::string_view key) {
  std::string text = sentence.find(key) != nullptr ? sentence.require(key) : "";
  if (key == "args") std::ranges::replace(text, ',', ' ');
  Names all;
  for (const std::string_view word : split(text, ' ')) {
    if (!trim(word).empty()) all.emplace_back(trim(word));
  }
  return all;
}

std::uint64_t KernelReader::bits_of(const simt::Slot& parameter, const std::string& argument) {
  std::string word = contains(argument, "*") ? argument : variables_.word(argument);
  if (is_identifier(word) && !is_among(word, "true false")) {
    const auto found = declared_.find(word);
    Names names;
    for (const auto& [name, number] : declared_) names.push_back(name);
    if (found == declared_.end()) fail("there is no array {}{}", quote(word), suggest(word, names));
    if (parameter.bytes != 8 || is_float(parameter.type))
      fail("it takes a number, and {} is an array", quote(word));
    return simt::DeviceMemory::address_of(found->second);
  }
  if (is_among(word, "true false")) return word == "true" ? 1 : 0;
  if (parameter.bytes != bytes_in(parameter.type) && parameter.bytes != 2)
    fail("it is a struct, which a trace cannot give");
  if (is_float(parameter.type) || parameter.bytes != bytes_in(parameter.type)) {
    if (word.ends_with('f') && contains(word, ".")) word.pop_back();
    return bits_for(is_float(parameter.type) ? parameter.type : Type::kF16, parse_real("it", word));
  }
  const std::int64_t most = parameter.bytes == 8 ? std::numeric_limits<std::int64_t>::max()
                                                 : (std::int64_t{1} << 8 * parameter.bytes) - 1;
  return variables_.integer("it", word, -most / 2 - 1, most);
}

std::string KernelReader::parameters(const simt::Code& code, const Names& arguments) {
  if (arguments.size() != code.parameters.size())
    fail("{} takes {} arguments, and args has {}", quote(code.name), code.parameters.size(),
         arguments.size());
  std::string bytes;
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const simt::Slot& parameter = code.parameters[at];
    try {
      const std::uint64_t bits = bits_of(parameter, arguments[at]);
      bytes.resize(parameter.offset + parameter.bytes);
      std::memcpy(&bytes[parameter.offset], &bits, parameter.bytes);
    } catch (const InputError& error) {
      fail("argument {} of {}: {}", at + 1, quote(code.name), error.what());
    }
  }
  return bytes;
}

std::shared_ptr<const Kernels> KernelReader::read_kernel(const Sentence& sentence) {
  sentence.allow(
      {"name", "file", "entry", "grid", "block", "args", "defines", "shared_bytes", "registers"});
  simt::Launch launch{
      .grid = sizes(sentence, "grid"),
      .block = sizes(sentence, "block"),
      .dynamic_shared_bytes = variables_.integer(sentence, "shared_bytes", 0, 1 << 20, 0),
      .registers = variables_.integer(sentence, "registers", 1, 255, 0),
      .arrays = arrays_};
  Names defines = words(sentence, "defines");
  for (std::string& define : defines) {
    if (const std::size_t sign = define.find("=$"); sign != std::string::npos)
      define = define.substr(0, sign + 1) + variables_.word(define.substr(sign + 1));
  }
  const std::string entry =
      sentence.find("entry") != nullptr ? variables_.word(sentence.require("entry")) : "";
  const Loaded& loaded = load(variables_.word(sentence.require("file")), defines, entry);
  launch.code = loaded.module->kernel(entry);
  launch.sources = loaded.sources;
  launch.parameters = parameters(*launch.code, words(sentence, "args"));
  launch.check();
  return simt::as_work(std::move(launch));
}

}  // namespace archsim
