#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace archsim::cuda {

// A folder that only this user can read. It is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] std::string path(const std::string& name) const { return root_ / name; }
  void write(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path root_;
};

}  // namespace archsim::cuda
