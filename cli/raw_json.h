#pragma once

#include <string>
#include <vector>

// Parts of a node's reply as they are spelled, since parsing would round long numbers. Both throw a Failure unless
// `object` has that member.

namespace millrace {

std::string raw_member(const std::string& object, const char* name);
/// The member is an array.
std::vector<std::string> raw_elements(const std::string& object, const char* name);

}  // namespace millrace
