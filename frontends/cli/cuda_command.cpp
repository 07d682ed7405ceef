#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/format.hpp"
#include "frontends/cli/machine_options.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/cuda/host/session.hpp"
#include "frontends/pages/pages.hpp"
#include "frontends/readers/source_text.hpp"
#include "frontends/reports/reports.hpp"

namespace archsim {
namespace {

class CudaCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back(
        {"program", &words_, "PROGRAM.cu", "The program; after --, its own arguments"});
    machine_.declare(options);
    options.push_back({"-D", &defines_, "NAME=VALUE", "Define a macro; repeatable"});
    options.push_back({"-I", &folders_, "FOLDER", "Look for headers here too; repeatable"});
    options.push_back(
        {"-o,--output", &output_, "FILE", "Write the report here instead of to stderr"});
    format_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    constexpr std::int64_t kMaxBytes = 1 << 24;
    if (words_.empty()) fail("give a program, as in: archsim cuda add.cu");
    if (!cuda::Process::can_run_alongside()) {
      fail("a whole program needs archsim for Linux; here, name its kernels in a trace");
    }
    const Format format = format_.chosen(output_);
    Output output(output_ == "-" ? console.out : console.err, output_);
    MachineOptions chosen = machine_;
    if (chosen.arch.empty() && chosen.name.empty()) chosen.arch = "gpu";
    const Machine machine = chosen.load();
    const std::string path = std::filesystem::path(words_.front()).lexically_normal();
    cuda::Session session(machine, {{path, read_text(path, kMaxBytes).text}, defines_, folders_},
                          format == Format::kHtml);
    const int status = session.run({words_.begin() + 1, words_.end()});
    if (status > cuda::Process::kKilled) {
      console.note({fmt::format(
          "the program was ended by signal {}; host code cannot read or write device memory",
          status - cuda::Process::kKilled)});
    }
    const std::optional<Simulation> simulation = session.simulation();
    if (!simulation) {
      console.note({"the program used no GPU, so there is no report"});
      return status;
    }
    if (format == Format::kText) write_text(output.stream(), *simulation, {});
    if (format == Format::kJson) write_json(output.stream(), *simulation, {});
    if (format == Format::kCsv) write_csv(output.stream(), *simulation);
    if (format == Format::kHtml)
      write_html(output.stream(), {path, {&machine, 1}, Engine::kFast, {}}, *simulation, {}, {});
    output.commit();
    return status;
  }

 private:
  Names words_;
  MachineOptions machine_;
  Names defines_;
  Names folders_;
  std::string output_;
  FormatOption format_;
};

}  // namespace

std::unique_ptr<Command> make_cuda_command() { return std::make_unique<CudaCommand>(); }

}  // namespace archsim
