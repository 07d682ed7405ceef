#include "frontends/cuda/scratch_folder.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "archsim/support/error.hpp"
#include "archsim/support/text.hpp"

namespace archsim::cuda {

ScratchFolder::ScratchFolder() {
  std::error_code error;
  std::string name = std::filesystem::temp_directory_path(error) / "archsim-XXXXXX";
  if (error || mkdtemp(name.data()) == nullptr)
    fail("cannot make a temporary folder; set TMPDIR to one that you can write in");
  root_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void ScratchFolder::write(const std::string& name, std::string_view bytes) const {
  std::error_code ignored;
  std::filesystem::create_directories((root_ / name).parent_path(), ignored);
  if (!(std::ofstream(path(name), std::ios::binary) << bytes << std::flush))
    fail("cannot write in {}", quote(root_.string()));
}

}  // namespace archsim::cuda
