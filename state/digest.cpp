#include "state/digest.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>

#include "model/failure.h"
#include "model/text.h"

namespace millrace {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> sum{};
  if (EVP_Digest(bytes.data(), bytes.size(), sum.data(), nullptr, EVP_sha256(), nullptr) != 1) {
    throw Failure(Fault::environment, "OpenSSL offers no SHA-256", "check its configuration");
  }
  return {sum.begin(), sum.end()};
}

std::string digest(std::string_view bytes) {
  return hex_of(sha256(bytes));
}

}  // namespace millrace
