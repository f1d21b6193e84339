#pragma once

#include <string_view>

#include "codecs/ddl/catalog.h"
#include "codecs/ddl/dialect.h"
#include "codecs/text/charset.h"

namespace millrace {

/// Stands for a server's character sets: those of Unicode, and one each of one, two and three bytes a character.
class FuzzCharsets final : public CharsetCatalog {
 public:
  const Collation& collation(uint32_t id) override;
  const Collation& collation(std::string_view name) override;
  const Collation& default_collation(std::string_view charset) override;
  std::shared_ptr<const Charset> charset(std::string_view name) override;
  JsonStyle json_style() override { return style; }

  JsonStyle style;
};

Dialect dialect_of(FuzzCharsets& charsets, bool mariadb = false, unsigned long version = 80402);

/// Selects every table but `other`, and has the database `d`.
Catalog empty_catalog();

/// The table `d.t` with these columns. Throws a Failure if they are none.
TablePtr table_with(std::string_view columns);

/// Has a column of every type.
const TablePtr& table_of_every_type();

}  // namespace millrace
