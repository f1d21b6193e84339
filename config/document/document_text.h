#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "config/document/job_document.h"

namespace millrace {

/// In a sink's `topic`, a quoted `${name}` is a column unless it is a variable. This says which names are columns.
using ColumnNames = std::function<bool(std::string_view)>;

/// Makes each quoted `${name}` a required variable, or else the text that names a column.
void settle_quoted_variables(DocumentBlock& block, const ColumnNames& is_column);

/// The job file.
std::string document_text(const JobDocument& document, const ColumnNames& is_column);

}  // namespace millrace
