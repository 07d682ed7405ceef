#include "archsim/support/error.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/files.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/cli/progress_line.hpp"
#include "frontends/cli/study_options.hpp"
#include "frontends/cli/sweep_journal.hpp"
#include "frontends/pages/pages.hpp"
#include "frontends/reports/sweep_report.hpp"

namespace archsim {
namespace {

bool names_a_file(const std::string& output) {
  return !output.empty() && output != "-" && !is_stream(output);
}

// Takes a sweep's points in any order, and passes their rows on in the order of the grid.
class SweepRows {
 public:
  SweepRows(const Console& console, const Study& study, const StudyTable& table)
      : console_(console),
        study_(study),
        table_(table),
        rows_(study.grid().size()),
        is_done_(rows_.size()),
        notes_(study.notes()) {
    console.note(notes_);
  }

  [[nodiscard]] const std::vector<StudyRow>& rows() const { return rows_; }
  [[nodiscard]] const Names& notes() const { return notes_; }
  [[nodiscard]] std::size_t impossible() const { return impossible_; }

  // Takes a point that an earlier run finished.
  void restore(std::size_t point, StudyRow row) {
    if (point < rows_.size()) keep(point, std::move(row));
  }

  // Runs the other points. `in_order` gets each row once all before it are done, and may empty it.
  void finish(SweepJournal* journal, const std::function<void(std::size_t, StudyRow&)>& in_order) {
    std::vector<std::size_t> left;
    for (std::size_t point = 0; point < rows_.size(); ++point) {
      if (!is_done_[point]) left.push_back(point);
    }
    const std::size_t restored = rows_.size() - left.size();
    if (journal != nullptr && restored > 0) {
      console_.note({fmt::format("resuming: {} has {} of the {} points", printable(journal->path()),
                                 restored, rows_.size())});
    }
    pass_on(in_order);
    ProgressLine line(console_);
    const auto take = [&](const SweepPoint& point) {
      StudyRow row = table_.row_of(point);
      line.above([&] {
        if (journal != nullptr) journal->add(point.number, row);
        keep(point.number, std::move(row));
        pass_on(in_order);
      });
    };
    sweep(study_, left, take, line.on_points(restored));
  }

 private:
  void keep(std::size_t point, StudyRow row) {
    rows_[point] = std::move(row);
    is_done_[point] = true;
  }

  void pass_on(const std::function<void(std::size_t, StudyRow&)>& in_order) {
    while (passed_ < rows_.size() && is_done_[passed_]) {
      const std::size_t point = passed_++;
      console_.note(add_notes(notes_, std::exchange(rows_[point].notes, {})));
      if (!rows_[point].error.empty()) ++impossible_;
      in_order(point, rows_[point]);
    }
  }

  const Console& console_;
  const Study& study_;
  const StudyTable& table_;
  std::vector<StudyRow> rows_;
  std::vector<bool> is_done_;
  std::size_t passed_ = 0;
  std::size_t impossible_ = 0;
  Names notes_;
};

std::unique_ptr<SweepWriter> make_writer(Format format, const SweepLayout& layout,
                                         const Subject& subject) {
  if (format == Format::kHtml) return make_html_writer(layout, subject);
  if (format == Format::kJson) return make_json_writer(layout);
  return format == Format::kCsv ? make_csv_writer(layout) : make_text_writer(layout);
}

class SweepCommand final : public Command {
 public:
  void declare(Options& options) override {
    options.push_back(vary_option(
        varied_,
        "A setting or variable, and a list or range such as 1,2,4 or 1..64:x2; repeatable"));
    options.push_back({"--pareto", &pareto_, "A,B", "Mark the Pareto front of these columns"});
    study_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    const Format format = study_.format.chosen(study_.output);
    Output output(console.out, study_.output);
    const Study study(study_.spec(varied_));
    if (format == Format::kHtml && study.grid().size() > kMaxPointsOnAPage) {
      fail("{} points are over the limit of {} for a page; use --format csv", study.grid().size(),
           kMaxPointsOnAPage);
    }
    const StudyTable table(study);
    const std::vector<Goal> goals = goals_in(table, pareto_);
    const auto start_writing = [&] {
      return make_writer(
          format, {output.stream(), table, goals, study.has_servers(), study_.workload.generates()},
          study_.subject(study.machines(), study.engine()));
    };

    SweepRows sweep(console, study, table);
    std::unique_ptr<SweepJournal> journal;
    if (names_a_file(study_.output)) {
      journal = std::make_unique<SweepJournal>(
          study_.output + ".partial", study_.fingerprint(study),
          [&](std::size_t point, StudyRow row) { sweep.restore(point, std::move(row)); });
    }
    // A front needs every row, and a file is opened last so that a kill leaves no draft of it.
    std::unique_ptr<SweepWriter> writer;
    if (journal || !goals.empty()) {
      sweep.finish(journal.get(), [](std::size_t, StudyRow&) {});
      std::vector<bool> front(sweep.rows().size());
      if (!goals.empty()) front = front_of(table, sweep.rows(), goals);
      writer = start_writing();
      for (std::size_t point = 0; point < front.size(); ++point) {
        writer->write(point, sweep.rows()[point], front[point]);
      }
    } else {
      writer = start_writing();
      sweep.finish(nullptr, [&](std::size_t point, StudyRow& row) {
        writer->write(point, std::exchange(row, {}), false);
        output.commit();  // a stream has no draft, so this flushes it
      });
    }
    writer->finish(sweep.notes());
    output.commit();
    if (journal) journal->remove();
    if (sweep.impossible() > 0) {
      console.note({fmt::format("impossible points: {} of {}; their rows say why",
                                sweep.impossible(), sweep.rows().size())});
    }
    return 0;
  }

 private:
  StudyOptions study_;
  Names varied_;
  std::string pareto_;
};

}  // namespace

std::unique_ptr<Command> make_sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace archsim
