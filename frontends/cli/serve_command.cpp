#include <algorithm>
#include <limits>

#include "archsim/support/error.hpp"
#include "core/graph/generation.hpp"
#include "frontends/cli/commands.hpp"
#include "frontends/cli/output.hpp"
#include "frontends/cli/progress_line.hpp"
#include "frontends/cli/request_options.hpp"
#include "frontends/cli/study_options.hpp"
#include "frontends/pages/pages.hpp"
#include "frontends/readers/arrivals_reader.hpp"
#include "frontends/readers/table.hpp"
#include "frontends/reports/serving_report.hpp"
#include "frontends/reports/token_serving_report.hpp"

namespace archsim {
namespace {

constexpr std::int64_t kDefaultRequests = 1'000'000;

double parse_within(std::string_view option, std::string_view text, double least, double most) {
  const double value = parse_real(option, text);
  if (value < least || value > most) {
    fail("{} must be from {} to {}, not {}", option, least, most, quote(text));
  }
  return value;
}

Option::Reader read_microseconds(const char* option, std::optional<double>& seconds) {
  return [option, &seconds](const std::string& text) {
    seconds = parse_within(option, text, 0, 1e12) / 1e6;
  };
}

Option::Reader read_integer(const char* option, std::optional<std::int64_t>& value,
                            std::int64_t least, std::int64_t most) {
  return [=, &value](const std::string& text) { value = parse_integer(option, text, least, most); };
}

// For a list or a range. `read` is given each of its values.
Option::Reader read_each(const char* option, const Option::Reader& read) {
  return [=](const std::string& text) {
    std::ranges::for_each(at_place({option}, [&] { return parse_values(text); }), read);
  };
}

class ServeCommand final : public Command {
 public:
  void declare(Options& options) override {
    const auto add_rate = [this](const std::string& text) {
      rates_.push_back(parse_within("--rate", text, 0.001, 1e12));
    };
    const auto add_batch = [this](const std::string& text) {
      max_batches_.push_back(parse_integer("--max-batch", text, 1, kMaxServedBatch));
    };
    const auto add_step_tokens = [this](const std::string& text) {
      step_tokens_.push_back(parse_integer("--step-tokens", text, 1, kMaxTokens));
    };
    options.insert(
        options.end(),
        {
            {"--rate", read_each("--rate", add_rate), "R",
             "Requests a second; a list or a range gives a row for each"},
            {"--max-p99-us", read_microseconds("--max-p99-us", max_p99_), "US",
             "Find the highest rate whose p99 is within this"},
            {"--max-batch", read_each("--max-batch", add_batch), "N",
             "Run up to this many requests as one batch; a list or a range too"},
            {"--max-wait-us", read_microseconds("--max-wait-us", max_wait_), "US",
             "How long a batch may wait to fill (default: 0)"},
            {"--step-tokens", read_each("--step-tokens", add_step_tokens), "N",
             "With --phase generate: the most tokens in a step (default: 2048); a list too"},
            {"--max-ttft-us", read_microseconds("--max-ttft-us", max_ttft_), "US",
             "With --phase generate: as --max-p99-us, for the first token"},
            {"--max-tpot-us", read_microseconds("--max-tpot-us", max_tpot_), "US",
             "The same for the time of each later token"},
            {"--requests", read_integer("--requests", requests_, 1, kMaxRequests), "N",
             "How many Poisson arrivals (default: 1000000; to generate, 10000)"},
            {"--seed", read_integer("--seed", seed_, 0, std::numeric_limits<std::int64_t>::max()),
             "N", "Their seed (default: 1)"},
            {"--arrivals", &arrivals_, "FILE",
             "In their place, a table with a time for each; to generate, with its lengths"},
        });
    study_.declare(options);
  }

  [[nodiscard]] int run(const Console& console) const override {
    const Format format = study_.format.chosen(study_.output);
    Output output(console.out, study_.output);
    if (arrivals_ == "-" && study_.workload.file == "-") {
      fail("--trace and --arrivals cannot both be standard input");
    }
    const auto report = [&](const StudySpec& spec, const auto& serving) {
      console.note(serving.notes);
      if (format == Format::kText) write_text(output.stream(), serving);
      if (format == Format::kJson) write_json(output.stream(), serving);
      if (format == Format::kCsv) write_csv(output.stream(), serving);
      if (format == Format::kHtml) {
        write_html(output.stream(), study_.subject(spec.machines, spec.engine), serving);
      }
    };
    if (study_.workload.generates()) {
      StudyOptions without_lengths = study_;
      without_lengths.workload.seq = without_lengths.workload.new_tokens = "";
      const StudySpec spec = without_lengths.spec();
      report(spec, serve_tokens(spec, console));
    } else {
      const StudySpec spec = study_.spec();
      report(spec, serve_batches(spec, console));
    }
    output.commit();
    return 0;
  }

 private:
  [[nodiscard]] Serving serve_batches(const StudySpec& spec, const Console& console) const {
    if (!step_tokens_.empty() || max_ttft_ || max_tpot_) {
      fail("--step-tokens, --max-ttft-us and --max-tpot-us are for --phase generate");
    }
    if (rates_.empty() && !max_p99_ && arrivals_.empty()) {
      fail("give the requests with --rate R or --arrivals FILE, or a limit with --max-p99-us US");
    }
    if (max_wait_ && max_batches_.empty()) fail("--max-wait-us needs --max-batch");
    if (!arrivals_.empty() && (seed_ || requests_)) {
      fail("--seed and --requests are for Poisson arrivals, not for --arrivals");
    }
    const Arrivals arrivals =
        arrivals_.empty()
            ? poisson_arrivals(requests_.value_or(kDefaultRequests), seed_.value_or(1))
            : read_arrivals(read_text(arrivals_, kMaxTableBytes));
    ServingOptions options{
        rates_, max_p99_, {max_batches_.begin(), max_batches_.end()}, max_wait_.value_or(0)};
    if (rates_.empty() && !arrivals_.empty()) options.rates = {arrivals.rate};
    return serve(spec, arrivals, options, ProgressLine(console).on_points());
  }

  [[nodiscard]] TokenServing serve_tokens(const StudySpec& spec, const Console& console) const {
    if (max_wait_) fail("with --phase generate no batch waits to fill; leave out --max-wait-us");
    Names notes;
    const Requests requests =
        load_requests({arrivals_, study_.workload.seq, study_.workload.new_tokens, requests_,
                       static_cast<std::uint64_t>(seed_.value_or(1))},
                      notes);
    TokenServingOptions options{rates_, {max_ttft_, max_tpot_, max_p99_}};
    if (rates_.empty() && !requests.arrivals.seed) options.rates = {requests.arrivals.rate};
    if (!max_batches_.empty()) options.max_batches = max_batches_;
    if (!step_tokens_.empty()) options.step_tokens = step_tokens_;
    TokenServing serving = serve(spec, requests, options, ProgressLine(console).on_points());
    serving.notes.insert(serving.notes.begin(), notes.begin(), notes.end());
    return serving;
  }

  StudyOptions study_;
  std::vector<double> rates_;
  std::optional<double> max_p99_;  // these four are in seconds
  std::optional<double> max_ttft_;
  std::optional<double> max_tpot_;
  std::optional<double> max_wait_;
  std::vector<std::int64_t> max_batches_;
  std::vector<std::int64_t> step_tokens_;
  std::optional<std::int64_t> requests_;
  std::optional<std::int64_t> seed_;
  std::string arrivals_;
};

}  // namespace

std::unique_ptr<Command> make_serve_command() { return std::make_unique<ServeCommand>(); }

}  // namespace archsim
