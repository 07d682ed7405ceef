#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/cli/progress_line.hpp"
#include "frontends/cli/study_options.hpp"
#include "frontends/pages/pages.hpp"
#include "frontends/reports/comparison_report.hpp"

namespace archsim {
namespace {

class CompareCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back(
        vary_option(varied_, "Draw curves over one setting or variable, as in batch=1..1024:x4"));
    study_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    const Format format = study_.format.chosen(study_.output);
    if (varied_.size() > 1) fail("compare takes one --vary; archsim sweep takes several");
    Output output(console.out, study_.output);
    const Study study(study_.spec(varied_));
    const StudyTable table(study);
    const Comparison comparison = compare(study, ProgressLine(console).on_points());
    console.note(comparison.notes);

    if (format == Format::kText) write_text(output.stream(), comparison);
    if (format == Format::kJson) write_json(output.stream(), comparison, table);
    if (format == Format::kCsv) write_csv(output.stream(), comparison, table);
    if (format == Format::kHtml) {
      write_html(output.stream(), study_.subject(study.machines(), study.engine()), comparison,
                 comparison.notes);
    }
    output.commit();
    return 0;
  }

 private:
  StudyOptions study_;
  Names varied_;
};

}  // namespace

std::unique_ptr<Command> make_compare_command() { return std::make_unique<CompareCommand>(); }

}  // namespace archsim
