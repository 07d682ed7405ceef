#include <limits>

#include "archsim/support/error.hpp"
#include "core/runner/architectures.hpp"
#include "core/support/digest.hpp"
#include "frontends/cli/study_options.hpp"
#include "frontends/reports/json_writer.hpp"

namespace archsim {
namespace {

void add_bytes(Digest& digest, Input input, std::int64_t most_mib) {
  std::string chunk(std::size_t{1} << 20U, '\0');
  for (std::size_t count = 0; most_mib-- > 0 && (count = input.read(chunk)) > 0;) {
    digest.add({chunk.data(), count});
  }
}

// Another build may time the same point differently.
std::string program_digest() {
  constexpr const char* kProgram = "/proc/self/exe";
  constexpr std::int64_t kMaxMib = 16;
  Digest digest;
  try {
    add_bytes(digest, Input(kProgram), kMaxMib);
  } catch (const InputError&) {
    return "";  // this system does not show a program its own file
  }
  return digest.text();
}

}  // namespace

std::string StudyOptions::fingerprint(const Study& study) const {
  static const std::string program = program_digest();
  Digest digest;
  digest.add(program).add(engine_names()[static_cast<int>(study.engine())]);
  for (const Machine& each : study.machines()) {
    digest.add(each.name).add(each.architecture->name);
    for (const Setting& setting : each.settings.all()) digest.add(json_value(setting.get()));
  }
  for (const Axis& axis : study.grid().axes()) {
    digest.add("axis").add(json_value(axis.keys));
    for (const Names& step : axis.steps) digest.add(json_value(step));
  }
  digest.add(json_value(workload.definitions));
  digest.add(json_value(Names{workload.file, workload.model, workload.dtype, workload.batch,
                              workload.seq, workload.phase, workload.optimizer, workload.b_dtype,
                              workload.b_group, workload.kv_dtype, workload.past,
                              workload.new_tokens, json_value(workload.skip_uncosted)}));
  if (workload.held) return digest.add(workload.held->text).text();
  if (!workload.file.empty()) {
    add_bytes(digest, Input(workload.file), std::numeric_limits<std::int64_t>::max());
  }
  return digest.text();
}

}  // namespace archsim
