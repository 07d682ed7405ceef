#include <sstream>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "core/support/embedded.hpp"
#include "frontends/cuda/process.hpp"
#include "frontends/cuda/scratch_folder.hpp"
#include "frontends/grading/judge.hpp"
#include "frontends/reports/array_views.hpp"
#include "rtl_models/rtl.hpp"

namespace archsim::grading {
namespace {

// Lines keep their numbers.
std::string without_comments(std::string text) {
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if (text[at] != '/' || (text[at + 1] != '/' && text[at + 1] != '*')) continue;
    const std::string_view closing = text[at + 1] == '/' ? "\n" : "*/";
    const std::size_t end =
        std::min(text.find(closing, at + 2), text.size() - closing.size()) + closing.size();
    for (std::size_t blank = at; blank < end; ++blank)
      text[blank] = text[blank] == '\n' ? '\n' : ' ';
  }
  return text;
}

// Verilog reaches files only by its system tasks and directives. The text that is checked is the
// text that is compiled, so nothing can hide in a comment.
std::string checked_circuit(const SourceText& source) {
  constexpr std::string_view kAllowed =
      "$signed $unsigned $clog2 $bits `timescale `default_nettype";
  const std::string text = without_comments(source.text);
  for (std::size_t at = text.find_first_of("$`"); at != std::string::npos;
       at = text.find_first_of("$`", at + 1)) {
    const auto is_in_name = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
    };
    const std::string word(text.begin() + at,
                           std::find_if_not(text.begin() + at + 1, text.end(), is_in_name));
    if (is_among(word, kAllowed)) continue;
    throw InputError(
        fmt::format("a circuit may not use {}; of such words it may use only {}", quote(word),
                    kAllowed),
        {source.name, 1 + static_cast<int>(std::count(text.begin(), text.begin() + at, '\n'))});
  }
  return text;
}

// The bench drives the student's array as the rtl engine drove its own, and writes down what comes
// out. The right outputs stay in this process.
class VerilogJudge final : public Judge {
 public:
  using Judge::Judge;

  std::string run_reference(const SourceText* reference) override {
    const Machine machine = task().machine();
    const Trace trace = task().problem(machine);
    if (trace.ops.size() != 1) fail("its problem must be one op; choose one with op = \"NAME\"");
    StimulusWriter writer(stimulus_, expected_, parameters_);
    SimulationOptions options = task().options(Engine::kRtl);
    options.engine = Engine::kRtl;
    options.run_rtl = [&](const Program& program, Memory& memory) {
      return rtl::run(machine, program, memory,
                      {.array_ports = [&](const rtl::ArrayCycle& cycle) { writer.write(cycle); }});
    };
    simulate(machine, trace, options);
    writer.finish();
    run_tool(cuda::ScratchFolder(), {"iverilog", "-V"});
    return reference != nullptr ? run(*reference) : "{}";
  }

  [[nodiscard]] std::string run(const SourceText& submission) const override {
    const cuda::ScratchFolder folder;
    folder.write("circuit.v", checked_circuit(submission));
    folder.write("mesh_tb.v", verilog_bench().front().text);
    folder.write("stimulus.hex", stimulus_.view());
    folder.write("parameters.vh", parameters_.view());
    run_tool(folder, {"iverilog", "-g2012", "-s", "mesh_tb", "-I", folder.path(""),
                      fmt::format("-DRECORD_IN=\"{}\"", folder.path("")), "-o",
                      folder.path("bench"), folder.path("mesh_tb.v"), folder.path("circuit.v")});
    run_tool(folder, {"vvp", "-n", folder.path("bench")});
    compare(read_bytes(folder.path("seen.hex"), kMaxBytes));
    return "{}";
  }

 private:
  static constexpr std::int64_t kMaxBytes = 1 << 26;

  void run_tool(const cuda::ScratchFolder& folder, const Names& command) const {
    const Limits& limits = task().assignment.limits;
    const int status =
        cuda::Process(command,
                      {.log = folder.path("log"),
                       .cpu_seconds = static_cast<int>(limits.seconds) + 1,
                       .memory_bytes = static_cast<std::uint64_t>(limits.memory_mib) << 20U})
            .wait();
    if (status == 0) return;
    if (status == cuda::Process::kNotFound) fail("Verilog needs Icarus Verilog; install iverilog");
    std::string log = read_bytes(folder.path("log"), kMaxBytes).substr(0, 2000);
    for (const auto& [own, shown] :
         {std::pair(folder.path("circuit.v"), task().assignment.file), {folder.path(""), ""}}) {
      for (std::size_t at = log.find(own); at != std::string::npos;
           at = log.find(own, at + shown.size()))
        log.replace(at, own.size(), shown);
    }
    fail("{} fails on it:\n{}", command.front(), as_utf8(std::string(trim(log))));
  }

  void compare(std::string_view recorded) const {
    const std::vector<std::string_view> seen = split(recorded, '\n');
    const std::vector<std::string_view> right = split(trim(expected_.view()), '\n');
    for (std::size_t cycle = 0; cycle < right.size(); ++cycle) {
      std::string_view line = cycle < seen.size() ? seen[cycle] : "";
      if (line.empty()) fail("it stopped the bench in cycle {}", cycle);
      const std::vector<std::string_view> fields = split(right[cycle], '_');
      for (std::size_t field = 0; field < fields.size(); ++field) {
        const std::string_view own = line.substr(0, fields[field].size());
        line.remove_prefix(own.size());
        if (own == fields[field]) continue;
        fail("in cycle {}, {} is {}, not {}", cycle,
             field == 0 ? "out_valid" : fmt::format("column {} of out", fields.size() - 1 - field),
             printable(own), fields[field]);
      }
    }
  }

  std::ostringstream stimulus_;
  std::ostringstream expected_;
  std::ostringstream parameters_;
};

}  // namespace

std::unique_ptr<Judge> make_verilog_judge(Task task) {
  return std::make_unique<VerilogJudge>(std::move(task));
}

}  // namespace archsim::grading
