#include "frontends/readers/file_guard.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "archsim/support/error.hpp"

namespace archsim {
namespace {

struct FileUses {
  std::set<std::filesystem::path> read;
  std::map<std::filesystem::path, std::string> written;  // with the names that the user gave
};

std::mutex file_uses_mutex;
std::optional<FileUses> file_uses;

void refuse_if(bool clashes, const std::string& name) {
  if (!clashes) return;
  throw InputError("cannot write it: this run already uses that file; choose another name", {name});
}

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code missing;
  return std::filesystem::equivalent(one, other, missing);
}

}  // namespace

FileGuard::FileGuard() : is_outermost_(!file_uses) {
  if (is_outermost_) file_uses.emplace();
}

FileGuard::~FileGuard() {
  if (is_outermost_) file_uses.reset();
}

void FileGuard::will_read(const std::filesystem::path& file) {
  const std::scoped_lock lock(file_uses_mutex);
  if (!file_uses) return;
  for (const auto& [target, name] : file_uses->written) refuse_if(is_same_file(file, target), name);
  file_uses->read.insert(file);
}

void FileGuard::will_write(const std::string& name, const std::filesystem::path& target) {
  const std::scoped_lock lock(file_uses_mutex);
  if (!file_uses) return;
  for (const auto& file : file_uses->read) refuse_if(is_same_file(file, target), name);
  refuse_if(!file_uses->written.emplace(target, name).second, name);
}

}  // namespace archsim
