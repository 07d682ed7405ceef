#pragma once

#include <filesystem>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "archsim/runner/simulate.hpp"
#include "frontends/cuda/scratch_folder.hpp"

namespace archsim {

inline void PrintTo(const Count& count, std::ostream* out) { *out << count.text(); }

}  // namespace archsim

namespace archsim::test {

// A machine as a user names it: a preset, then any KEY=VALUE settings, with spaces between.
Machine machine_from(const std::string& spec);

// The totals of one simulation, looked up by the names that reports use.
class Totals {
 public:
  Totals(const std::string& machine_spec, const std::string& trace_text,
         Engine engine = Engine::kFast, bool verify = false);

  [[nodiscard]] const Result& result() const { return result_; }
  [[nodiscard]] const VerificationResult& verified() const { return verified_; }
  [[nodiscard]] const Model& model() const { return *machine_.model; }
  [[nodiscard]] double cycles() const { return result_.cycles().real(); }
  [[nodiscard]] double seconds() const { return cycles() / (model().chip().clock_mhz * 1e6); }
  [[nodiscard]] double cause(std::string_view name) const;
  [[nodiscard]] double counter(std::string_view name) const;
  [[nodiscard]] Count instructions(std::string_view name) const;
  [[nodiscard]] const Traffic& at(std::string_view level, Role role) const;
  // Read and written, for all operands.
  [[nodiscard]] double bytes_at(std::string_view level) const;

 private:
  Machine machine_;
  Result result_;
  VerificationResult verified_;
};

std::string gemm(std::int64_t m, std::int64_t n, std::int64_t k, const std::string& more = "");
// One layer of Llama 3 8B.
std::string llama_attention(std::int64_t queries, std::int64_t keys, const std::string& more = "");
std::string bundled(const std::string& name);
std::string lowered(const std::string& machine_spec, const std::string& trace_text);

// `text` with the first `from` changed to `to`. Throws if there is none.
std::string edited(std::string text, const std::string& from, const std::string& to);
// The number of the first line of `text` that contains `part`.
int line_of(const std::string& text, const std::string& part);

// What the user would be told, with the trace named "t"; empty if it runs.
std::string error_of(const std::string& machine_spec, const std::string& trace_text);
bool contains(const std::string& text, const std::string& part);

struct Finished {
  int status;
  std::string out;
  std::string err;
};
Finished archsim(const Names& arguments);

// A folder that is removed with this object.
class TempDir {
 public:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }
  // Returns the file's path.
  [[nodiscard]] std::string write(const std::string& name, const std::string& bytes) const;
  // Whether a command succeeds in this folder. What it prints goes to the file "log".
  [[nodiscard]] bool shell(const std::string& command) const;

 private:
  cuda::ScratchFolder folder_;
};

std::string read_file(const std::filesystem::path& path);
std::filesystem::path source_dir();

// The rows of a CSV file in the data folder beside the checkout; none if that is not there.
using Row = std::map<std::string, std::string>;
std::vector<Row> shared_rows(const std::string& name);

}  // namespace archsim::test

#define EXPECT_CONTAINS(text, part) EXPECT_PRED2(archsim::test::contains, (text), (part))
