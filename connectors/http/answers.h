#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "connectors/transfer.h"

// What a receiver's answers mean. No I/O.

namespace millrace {

enum class Answer : uint8_t {
  taken,
  not_now,      ///< The same request may succeed later.
  bad_records,  ///< Another body might succeed.
  bad_request,  ///< None would, until a person mends the job or the receiver.
};

/// `may_be_under_way` says that an earlier try of the request has ended without a sure answer.
Answer meaning_of(const Transfer::Reply& reply, bool may_be_under_way);

/// For a status that is a `bad_request`.
std::string remedy_for_status(int status);

/// Before a request is tried again after `failures` in a row, the last with `reply`.
std::chrono::milliseconds wait_after(const Transfer::Reply& reply, uint64_t failures, std::chrono::milliseconds first,
                                     std::chrono::milliseconds longest);

/// The start of what another program has said, on one line. It has none of `secrets`, nor a word of one, since it may
/// have escaped what lies between. Empty if it is no text.
std::string discreet_excerpt(const std::string& said, std::span<const std::string> secrets);

}  // namespace millrace
