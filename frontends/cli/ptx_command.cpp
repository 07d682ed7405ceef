#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/readers/kernel_reader.hpp"

namespace archsim {
namespace {

class PtxCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back({"file", &file_, "FILE.cu", "Your own file, or a bundled one"});
    options.push_back({"-D", &defines_, "NAME=VALUE", "Define a macro; repeatable"});
    options.push_back({"--entry", &entry_, "KERNEL", "Make this template, such as 'tiled<1>'"});
    options.push_back(output_option(output_));
  }

  [[nodiscard]] int run(const Console& console) const override {
    if (file_.empty()) fail("give a file, as in: archsim ptx add.cu -o add.ptx");
    Output output(console.out, output_);
    output.stream() << cuda::Compiler().ptx_of({read_kernel_file(file_, file_), defines_}, entry_);
    output.commit();
    return 0;
  }

 private:
  std::string file_;
  Names defines_;
  std::string entry_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> make_ptx_command() { return std::make_unique<PtxCommand>(); }

}  // namespace archsim
