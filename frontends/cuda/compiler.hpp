#pragma once

#include "frontends/cuda/file.hpp"
#include "frontends/cuda/process.hpp"
#include "frontends/cuda/scratch_folder.hpp"

namespace archsim::cuda {

// A .cu file, and how to compile it.
struct CudaSource {
  File text;
  Names defines = {};          // NAME or NAME=VALUE
  Names include_folders = {};  // beside the file's own
  // The compiler sees no file but this one, archsim's headers and the system's.
  bool is_confined = false;
};

// Clang, with archsim's own headers. A file that does not compile throws InputError with its
// message.
class Compiler {
 public:
  Compiler();

  // Only the device's code is compiled. If `entry` names a template's arguments, it is made with
  // them. A build may hold the result already, under a digest of all that it was made from.
  [[nodiscard]] std::string ptx_of(const CudaSource& source, const std::string& entry = {}) const;
  // The host's code, with archsim's runtime. Returns the program's path, which lasts as long as
  // this.
  [[nodiscard]] std::string program_of(const CudaSource& source) const;

 private:
  [[nodiscard]] Names command_for(const CudaSource& source, const std::string& ending) const;
  [[nodiscard]] std::string confining_overlay() const;
  void run(const Names& command) const;

  ScratchFolder folder_;
};

}  // namespace archsim::cuda
