#pragma once

#include <array>
#include <string_view>

#include "config/document/job_document.h"
#include "connectors/server_block.h"

// The options that say where a server is and how to log in to it.

namespace millrace {

/// The kinds of data source.
constexpr std::array<std::string_view, 3> connection_kinds = {"mysql", "kafka", "vitess"};

bool is_access_option(std::string_view name);

/// The kind of data source that can fill a block; empty if none can.
std::string_view connection_kind_of(const BlockDeclaration& block);

/// A plugin of the job grammar, with only its access options.
const BlockDeclaration& access_declaration(const BlockDeclaration& plugin);
/// Throws a usage Failure for an unknown kind.
const BlockDeclaration& connection_declaration(std::string_view kind);

/// Whether `block` would send a secret to the same servers as `stored`, and as well protected. A kept secret in `block`
/// counts as the one that `stored` has in its place.
bool goes_to_the_same_place(const DocumentBlock& block, const DocumentBlock& stored);

}  // namespace millrace
