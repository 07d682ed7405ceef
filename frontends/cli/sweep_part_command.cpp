#include "frontends/cli/sweep_part_command.hpp"

#include "archsim/support/error.hpp"
#include "core/support/digest.hpp"
#include "frontends/cli/study_options.hpp"
#include "frontends/cli/sweep_journal.hpp"
#include "frontends/reports/goals.hpp"
#include "frontends/reports/json_writer.hpp"

namespace archsim {
namespace {

std::string layout_of(const Study& study, const StudyTable& table) {
  Digest digest;
  digest.add(json_value(table.columns()));
  for (const Machine& machine : study.machines()) {
    for (const Setting& setting : machine.settings.all()) {
      digest.add(setting.key).add(json_value(setting.get()));
    }
  }
  return digest.text();
}

class SweepPartCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back(vary_option(varied_, "As for sweep"));
    options.push_back({"--pareto", &pareto_, "A,B", "As for sweep; it is only checked"});
    options.push_back({"--journal", &journal_, "FILE", "The finished points"});
    options.push_back({"--points", &points_, "LIST", "The points to add, counted from 0"});
    study_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    if (journal_.empty()) fail("sweep-part needs --journal FILE");
    const Study study(study_.spec(varied_));
    const StudyTable table(study);
    goals_in(table, pareto_);

    std::vector<bool> is_done(study.grid().size());
    SweepJournal journal(journal_, study_.fingerprint(study),
                         [&](std::size_t point, const StudyRow&) {
                           if (point < is_done.size()) is_done[point] = true;
                         });
    const std::vector<std::size_t> left = points_left(is_done);

    if (!points_.empty()) {
      std::mutex mutex;
      sweep(study, left, [&](const SweepPoint& point) {
        const StudyRow row = table.row_of(point);
        const std::scoped_lock lock(mutex);
        journal.add(point.number, row);
      });
    }
    JsonWriter json(console.out);
    json.open_report();
    json.text("layout", layout_of(study, table));
    if (points_.empty()) {
      Names missing;
      for (const std::size_t point : left) missing.push_back(std::to_string(point));
      json.raw("missing", "[" + join(missing, ",") + "]");
    }
    json.close();
    return 0;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> points_left(const std::vector<bool>& is_done) const {
    std::vector<bool> is_wanted(is_done.size(), points_.empty());
    for (const std::string& point : points_.empty() ? Names{} : parse_values(points_)) {
      is_wanted[parse_integer("a point", point, 0, std::ssize(is_done) - 1)] = true;
    }
    std::vector<std::size_t> left;
    for (std::size_t point = 0; point < is_done.size(); ++point) {
      if (is_wanted[point] && !is_done[point]) left.push_back(point);
    }
    return left;
  }

  StudyOptions study_;
  Names varied_;
  std::string pareto_;
  std::string journal_;
  std::string points_;
};

}  // namespace

std::unique_ptr<Command> make_sweep_part_command() { return std::make_unique<SweepPartCommand>(); }

}  // namespace archsim
