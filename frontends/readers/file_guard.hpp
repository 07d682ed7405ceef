#pragma once

#include <filesystem>
#include <string>

namespace archsim {

// While one lives, no file is both read and written, or written twice, under any of its names and
// in either order: the later use throws InputError. Input and Output tell it of every file.
class FileGuard {
 public:
  FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;
  ~FileGuard();

  static void will_read(const std::filesystem::path& file);
  // `target` is the file behind any links in `name`, and need not exist yet.
  static void will_write(const std::string& name, const std::filesystem::path& target);

 private:
  bool is_outermost_;
};

}  // namespace archsim
