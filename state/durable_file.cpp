#include "state/durable_file.h"

#include <fcntl.h>

#include "model/file.h"

namespace millrace {

void replace_file(const std::filesystem::path& path, std::string_view bytes,
                  std::optional<std::filesystem::perms> permissions) {
  File draft(path.string() + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  if (permissions) std::filesystem::permissions(draft.path(), *permissions);
  draft.write(bytes);
  draft.sync();
  std::filesystem::rename(draft.path(), path);
  sync_folder(path.parent_path());
}

}  // namespace millrace
