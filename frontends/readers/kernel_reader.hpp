#pragma once

#include "archsim/program/program.hpp"
#include "frontends/cuda/compiler.hpp"
#include "frontends/cuda/linker.hpp"
#include "frontends/readers/trace_reader.hpp"
#include "frontends/readers/variables.hpp"

namespace archsim {

// The file at `path`; or if there is none, the bundled one called `name`.
cuda::File read_kernel_file(const std::string& name, const std::string& path);

// Reads a trace's `array` and `kernel` statements.
class KernelReader {
 public:
  // Files are looked for beside `trace_file`.
  KernelReader(const std::string& trace_file, Variables& variables,
               const TraceOverrides& overrides);

  void read_array(const Sentence& sentence);
  std::shared_ptr<const Kernels> read_kernel(const Sentence& sentence);

 private:
  struct Loaded {
    std::unique_ptr<cuda::LinkedModule> module;
    std::shared_ptr<const simt::Sources> sources;
  };

  [[nodiscard]] std::string path_of(const std::string& name) const;
  const Loaded& load(const std::string& name, const Names& defines, const std::string& entry);
  std::uint64_t place(const std::string& file, simt::ArraySpec variable);
  std::uint64_t add(simt::ArraySpec spec);
  simt::Dim3 sizes(const Sentence& sentence, std::string_view key);
  static Names words(const Sentence& sentence, std::string_view key);
  std::string parameters(const simt::Code& code, const Names& arguments);
  std::uint64_t bits_of(const simt::Slot& parameter, const std::string& argument);

  std::filesystem::path folder_;
  Variables& variables_;
  const TraceOverrides& overrides_;
  std::shared_ptr<std::vector<simt::ArraySpec>> arrays_ =
      std::make_shared<std::vector<simt::ArraySpec>>();
  std::map<std::string, std::size_t> declared_;
  std::map<std::tuple<std::string, std::string, std::int64_t, std::string>, std::uint64_t>
      variables_placed_;
  std::int64_t bytes_ = 0;
  std::optional<cuda::Compiler> compiler_;
  std::map<std::tuple<std::string, Names, std::string>, Loaded> loaded_;
};

}  // namespace archsim
