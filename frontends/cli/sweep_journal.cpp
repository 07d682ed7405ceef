#include "frontends/cli/sweep_journal.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "archsim/support/error.hpp"
#include "core/support/digest.hpp"
#include "frontends/cli/files.hpp"
#include "frontends/readers/file_guard.hpp"

namespace archsim {
namespace {

constexpr std::string_view kMagic = "archsim-sweep ";
// A line is the checksum, the point, the error, the types, the values and any notes, between tabs.
constexpr std::size_t kFixedParts = 4;

void read_line(std::string_view line, const SweepJournal::RowVisitor& visit) {
  const std::size_t tab = line.find('\t');
  if (tab == std::string_view::npos) return;
  const std::string_view body = line.substr(tab + 1);
  const std::vector<std::string_view> parts = split(body, '\t');
  if (line.substr(0, tab) != Digest().add(body).text() || parts.size() < kFixedParts) return;
  visit(parse_integer("a point", parts[0], 0, kMaxPoints),
        {std::string(parts[1]), std::string(parts[2]), std::string(parts[3]),
         Names(parts.begin() + kFixedParts, parts.end())});
}

}  // namespace

void SweepJournal::Closer::operator()(std::FILE* file) const {
  static_cast<void>(std::fclose(file));
}

SweepJournal::SweepJournal(std::string path, const std::string& fingerprint,
                           const RowVisitor& visit)
    : path_(std::move(path)) {
  std::error_code missing;
  if (std::filesystem::is_other(path_, missing)) {
    throw InputError("a sweep keeps its finished points here, so it must be a plain file", {path_});
  }
  FileGuard::will_write(path_, target_of(path_));
  file_.reset(std::fopen(path_.c_str(), "ab"));
  if (!file_) fail_to_write(path_);
  // Some network file systems have no locks; the sweep goes on without.
  if (flock(fileno(file_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError("another sweep is writing it; wait for that, or choose another -o", {path_});
  }

  const std::string header = fmt::format("{}{}\n", kMagic, fingerprint);
  std::ifstream old(path_, std::ios::binary);
  std::string start(header.size() + 1, '\0');
  old.read(start.data(), std::ssize(start));
  start.resize(old.gcount());
  if (start.starts_with(header)) {
    old.clear();
    old.seekg(std::ssize(header));
    for (std::string line; std::getline(old, line);) read_line(line, visit);
    append("\n");  // the last line may be cut short
    return;
  }
  const bool is_journal = start.starts_with(kMagic) || kMagic.starts_with(start);
  if (!is_journal) {
    throw InputError(
        "a sweep keeps its finished points under this name, but this is another file; move it, "
        "or choose another -o",
        {path_});
  }
  if (start.size() > header.size()) {
    throw InputError(
        "it has the finished points of a different sweep (other options, inputs or build of "
        "archsim); run that one to its end, delete this file, or choose another -o",
        {path_});
  }
  if (ftruncate(fileno(file_.get()), 0) != 0) fail_to_write(path_);
  append(header);
}

void SweepJournal::add(std::size_t point, const StudyRow& row) {
  Names parts = {std::to_string(point), row.error, row.dtypes, row.values};
  parts.insert(parts.end(), row.notes.begin(), row.notes.end());
  const std::string body = join(parts, "\t");
  append(fmt::format("{}\t{}\n", Digest().add(body).text(), body));
}

void SweepJournal::remove() const {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

void SweepJournal::append(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size() ||
      std::fflush(file_.get()) != 0) {
    fail_to_write(path_);
  }
}

}  // namespace archsim
