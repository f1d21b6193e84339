#include "model/random_id.h"

#include <unistd.h>

#include "model/failure.h"
#include "model/text.h"

namespace millrace {

std::string random_id(size_t bytes) {
  std::string random(bytes, '\0');
  if (::getentropy(random.data(), bytes) != 0) throw system_failure("get random bytes");
  return hex_of(random);
}

}  // namespace millrace
