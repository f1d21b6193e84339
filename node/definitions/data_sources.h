#pragma once

#include <functional>
#include <optional>
#include <string>

#include "connectors/server_block.h"
#include "node/definitions/custody.h"
#include "node/store/record_format.h"

namespace millrace {

/// Saved addresses and logins, under `connections/NAME` in the records. Thread-safe.
class DataSources {
 public:
  /// Both must outlive it.
  DataSources(const Custody& custody, Records& records) : custody_(&custody), records_(&records) {}

  /// As the API shows them, by name.
  [[nodiscard]] Json list() const;
  /// `given` has `kind` and `options`, which may keep the secrets that are saved under that name.
  Json save(const std::string& name, const Json& given) const;
  /// Throws a 404 HttpRefusal.
  void remove(const std::string& name) const;

  /// What `save` would keep, ready for use on this node. `name` may be empty.
  [[nodiscard]] ServerBlock trial(const std::string& name, const Json& given) const;

  /// A block's options, with those of the data source that it names under them. That one, with its secrets, goes to
  /// `saved`.
  [[nodiscard]] Json options_of(const Json& block, const BlockDeclaration& plugin,
                                std::optional<DocumentBlock>& saved) const;

 private:
  [[nodiscard]] std::optional<Json> find(const std::string& name) const;
  [[nodiscard]] DocumentBlock opened(const Json& record) const;
  /// Calls `use` with the block, which has its secrets in it.
  void read(const std::string& name, const Json& given,
            const std::function<void(DocumentBlock&, const JobOrigin&)>& use) const;

  const Custody* custody_;
  Records* records_;
};

/// Throws a usage Failure unless it can name a job or a data source, which `what` says.
void require_name(std::string_view what, const std::string& name);

/// Throws a usage Failure unless a record with this much JSON in it fits.
void require_room(std::string_view what, size_t bytes);

}  // namespace millrace
