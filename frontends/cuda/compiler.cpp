#include "frontends/cuda/compiler.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "core/support/digest.hpp"
#include "core/support/embedded.hpp"

namespace archsim::cuda {
namespace {

constexpr int kMostSeconds = 20;
constexpr std::uint64_t kMostMemory = std::uint64_t{4} << 30;

std::string clang() {
  const char* chosen =
      std::getenv("ARCHSIM_CLANG");  // NOLINT(concurrency-mt-unsafe): nothing sets any
  return chosen != nullptr ? chosen : "clang++";
}

std::string text_of_file(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

std::string as_c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text)
    literal += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  return literal + '"';
}

// Visual Studio writes a launch as << <...>> >, which nvcc takes.
std::string with_whole_brackets(std::string text) {
  for (std::size_t at = text.find("<< <"); at != std::string::npos;
       at = text.find("<< <", at + 1)) {
    const std::size_t end = text.find(">> >", at);
    if (end >= text.find(';', at)) continue;
    text.replace(end, 4, ">>> ");
    text.replace(at, 4, " <<<");
  }
  return text;
}

}  // namespace

// What CUDA's other usual headers have is in the one that every file gets.
Compiler::Compiler() {
  for (const EmbeddedFile& file : cuda_headers())
    folder_.write("include/" + std::string(file.name), file.text);
  for (const char* name : {"cuda", "cuda_runtime", "cuda_runtime_api", "cuda_profiler_api",
                           "device_launch_parameters", "device_functions", "driver_types",
                           "vector_types", "vector_functions", "math_constants", "builtin_types"}) {
    folder_.write(fmt::format("include/{}.h", name), "#include <math.h>\n#include <string.h>\n");
  }
  folder_.write("include/cuda_pipeline_primitives.h", "#include <cuda_pipeline.h>\n");
  folder_.write("include/cooperative_groups/reduce.h", "#include <cooperative_groups.h>\n");
}

// The text is copied, so that it compiles however it was saved, and whatever its file is called.
Names Compiler::command_for(const CudaSource& source, const std::string& ending) const {
  const std::string folder = std::filesystem::absolute(source.text.name).parent_path();
  Names command = {clang(),
                   "-xcuda",
                   "-std=c++17",
                   "-nocudainc",
                   "-nocudalib",
                   "--cuda-path=" + folder_.path("none"),
                   "--cuda-gpu-arch=sm_80",
                   "-fdeclspec",
                   "-w",
                   "-Wno-c++11-narrowing",
                   "-Wno-register",
                   "-ferror-limit=5",
                   "-fno-color-diagnostics",
                   "-fno-crash-diagnostics",
                   "-isystem",
                   folder_.path("include"),
                   "-include",
                   "archsim_cuda.h"};
  command.push_back(source.is_confined ? "-ivfsoverlay" + confining_overlay() : "-I" + folder);
  for (const std::string& each : source.include_folders)
    command.push_back("-I" + std::filesystem::absolute(each).string());
  for (const std::string& define : source.defines) {
    const auto is_in_name = [](char letter) {
      return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
    };
    const std::string name = define.substr(0, define.find('='));
    if (name.empty() || !std::ranges::all_of(name, is_in_name))
      fail("a define is NAME or NAME=VALUE, not {}", quote(define));
    command.push_back("-D" + define);
  }
  // nvcc includes the C library's headers unasked. That is slow, so here only a file with host code
  // gets them.
  const bool has_host_code =
      contains(source.text.text, "main") || contains(source.text.text, "<<<");
  folder_.write(
      "source/source.cu",
      fmt::format("{}#line 1 {}\n{}\n{}", has_host_code ? "#include <cuda_runtime.h>\n" : "",
                  as_c_string(source.text.name), with_whole_brackets(source.text.text), ending));
  command.push_back(folder_.path("source/source.cu"));
  return command;
}

// Clang's virtual file system, with only the folders that it searches for an empty file. Nothing in
// the source, however it is spelt, can then name a file elsewhere.
std::string Compiler::confining_overlay() const {
  Names command = command_for({{"empty.cu", ""}}, "");
  std::erase_if(command, [](const std::string& word) { return word.starts_with("-I"); });
  command.insert(command.end(), {"--cuda-device-only", "-v", "-M", "-o", folder_.path("empty.d")});
  run(command);
  const std::string log = text_of_file(folder_.path("log"));
  const std::size_t start = log.find("#include <...> search starts here:");
  const std::size_t end = log.find("End of search list.");
  if (start >= end || end == std::string::npos)
    fail("{} does not list its headers' folders", clang());
  Names folders = {folder_.path("source")};
  for (const std::string_view line :
       split(std::string_view(log).substr(start, end - start), '\n')) {
    if (line.starts_with(' ')) folders.emplace_back(trim(line));
  }
  nlohmann::json roots;
  for (const std::filesystem::path folder : folders) {
    roots.push_back({{"type", "directory-remap"},
                     {"name", folder.lexically_normal().string()},
                     {"external-contents", folder.string()}});
  }
  // Clang needs its working folder to exist, so that is there, and empty.
  roots.push_back({{"type", "directory"},
                   {"name", std::filesystem::current_path().string()},
                   {"contents", nlohmann::json::array()}});
  const nlohmann::json overlay = {
      {"version", 0}, {"fallthrough", false}, {"use-external-names", false}, {"roots", roots}};
  folder_.write("overlay.json",
                overlay.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  return folder_.path("overlay.json");
}

void Compiler::run(const Names& command) const {
  const int status = Process(command, {.log = folder_.path("log"),
                                       .cpu_seconds = kMostSeconds,
                                       .memory_bytes = kMostMemory})
                         .wait();
  if (status == 0) return;
  if (status == Process::kNotFound)
    fail(
        "a .cu file needs {}, which a browser cannot run; install clang, name yours in "
        "ARCHSIM_CLANG, or give a .ptx file",
        clang());
  std::string log = text_of_file(folder_.path("log")).substr(0, 8000);
  if (status > Process::kKilled || contains(log, "due to signal"))
    fail("the compiler passed its limit of {} s or 4 GiB, or crashed", kMostSeconds);
  for (const std::string& own : {folder_.path("include/"), folder_.path("source/")}) {
    for (std::size_t at = log.find(own); at != std::string::npos; at = log.find(own))
      log.erase(at, own.size());
  }
  Names lines;
  for (const std::string_view line : split(trim(log), '\n')) lines.push_back(printable(line));
  fail("it does not compile:\n{}", join(lines, "\n"));
}

// Clang's usual thresholds would leave a tile of registers in local memory.
std::string Compiler::ptx_of(const CudaSource& source, const std::string& entry) const {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           contains("_:<>, -", {&letter, 1});
  };
  if (!std::ranges::all_of(entry, is_plain)) fail("{} is no kernel's name", quote(entry));
  Digest digest;
  digest.add(source.text.name).add(source.text.text).add(join(source.defines, " "));
  const std::string heading =
      fmt::format("// archsim ptx {}\n", digest.add(contains(entry, "<") ? entry : "").text());
  for (const EmbeddedFile& file : precompiled_ptx()) {
    if (file.text.starts_with(heading)) return std::string(file.text);
  }
  Names command = command_for(
      source,
      contains(entry, "<")
          ? fmt::format("#line 1 \"entry\"\nauto archsim_entry() {{ return &{}; }}\n", entry)
          : "");
  command.insert(command.end(),
                 {"--cuda-device-only", "-S", "-O3", "-gline-directives-only",
                  "-fdebug-compilation-dir=.", "-fno-finite-loops", "-fno-strict-aliasing",
                  "-mllvm", "-unroll-threshold=2000", "-mllvm", "-inline-threshold=100000",
                  "-mllvm", "-pragma-unroll-threshold=1000000", "-o", folder_.path("source.ptx")});
  run(command);
  return heading + text_of_file(folder_.path("source.ptx"));
}

std::string Compiler::program_of(const CudaSource& source) const {
  Names command = command_for(source, "");
  // Only with a binary to name does the host's code register its kernels.
  folder_.write("binary", "none");
  command.insert(command.end(),
                 {"--cuda-host-only", "-c", "-O1", "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
                  folder_.path("binary"), "-o", folder_.path("host.o")});
  run(command);
  run({clang(), "-std=c++17", "-w", "-pthread", folder_.path("include/archsim_runtime.cc"),
       folder_.path("host.o"), "-o", folder_.path("program")});
  return folder_.path("program");
}

}  // namespace archsim::cuda
