#pragma once

#include <optional>

#include "archsim/graph/trace.hpp"
#include "archsim/runner/machine.hpp"
#include "frontends/cuda/file.hpp"
#include "frontends/readers/source_text.hpp"

namespace archsim {

constexpr int kTraceVersion = 1;
// Opens a comment at the top of a trace that keeps one of its importer's notes.
constexpr std::string_view kNoteMark = "# import note: ";

struct TraceOverrides {
  Names definitions;  // NAME=VALUE
  std::optional<DType> dtype;
  std::uint32_t seed = 0;  // of random arrays
  // Takes the place of the kernel file of its name. It is not trusted, and can include no other.
  std::optional<cuda::File> handed_in = {};
  // If not empty, kernels of other names are left out, and so need not be in that file.
  std::string only_kernel = {};
  // The trace itself is not trusted, so it may have no statement that opens a file.
  bool is_sealed = false;
};

// Reads a trace for `machine`, whose instruction set any programs in it must be written for.
// Without a machine it may hold none. Throws InputError with the file and line.
Trace read_trace(const SourceText& source, const Machine* machine, const TraceOverrides& overrides);

}  // namespace archsim
