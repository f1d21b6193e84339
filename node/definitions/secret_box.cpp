#include "node/definitions/secret_box.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <memory>
#include <utility>

#include "model/failure.h"
#include "model/file.h"
#include "model/text.h"
#include "node/api/access.h"
#include "state/digest.h"

namespace millrace {
namespace {

constexpr std::string_view format_prefix = "1:";
constexpr size_t nonce_bytes = 12;
constexpr size_t tag_bytes = 16;
constexpr size_t least_key_characters = 32;
constexpr size_t most_key_file_bytes = 4096;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* room_of(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

/// Turns `text` in place. Encrypting fills `tag`, and decrypting checks it.
bool run_cipher(bool encrypts, std::string_view key, std::string_view nonce, std::string_view context,
                std::string& text, std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* const cipher = owner.get();
  int size = 0;
  return EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), nullptr, bytes_of(key), bytes_of(nonce), encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(cipher, nullptr, &size, bytes_of(context), static_cast<int>(context.size())) == 1 &&
         EVP_CipherUpdate(cipher, room_of(text), &size, bytes_of(text), static_cast<int>(text.size())) == 1 &&
         (encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, tag_bytes, tag.data()) == 1) &&
         EVP_CipherFinal_ex(cipher, room_of(text) + size, &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, tag_bytes, tag.data()) == 1);
}

}  // namespace

SecretBox::SecretBox(std::filesystem::path key_file, bool makes_key)
    : key_file_(std::move(key_file)), makes_key_(makes_key) {
  if (!makes_key_) static_cast<void>(key());
}

std::string SecretBox::key() const {
  if (!std::filesystem::exists(key_file_)) {
    throw Failure(Fault::usage, fmt::format("{}, the key to the stored secrets, is missing", key_file_.string()),
                  makes_key_ ? "put it back, or give the secrets again"
                             : "put it back, or make a new one with `openssl rand -hex 32` and give the secrets again");
  }
  const std::string text(trimmed(read_text_file(key_file_, most_key_file_bytes)));
  if (text.size() < least_key_characters) {
    throw Failure(
        Fault::usage,
        fmt::format("{} does not hold a key: {} characters or more", key_file_.string(), least_key_characters),
        "fill it with `openssl rand -hex 32`");
  }
  return sha256(text);
}

std::string SecretBox::seal(std::string_view plain, std::string_view context) const {
  if (makes_key_) {
    const std::scoped_lock lock(making_);
    make_token_file(key_file_);
  }
  std::string nonce(nonce_bytes, '\0');
  std::string tag(tag_bytes, '\0');
  std::string text(plain);
  if (RAND_bytes(room_of(nonce), nonce_bytes) != 1 || !run_cipher(true, key(), nonce, context, text, tag)) {
    throw Failure(Fault::environment, "OpenSSL could not encrypt a secret");
  }
  return std::string(format_prefix) + absl::Base64Escape(nonce + tag + text);
}

std::string SecretBox::open(std::string_view sealed, std::string_view context) const {
  std::string bytes;
  if (!sealed.starts_with(format_prefix) ||
      !absl::Base64Unescape(std::string(sealed.substr(format_prefix.size())), &bytes) ||
      bytes.size() < nonce_bytes + tag_bytes) {
    throw Failure(Fault::usage, "the stored secrets are damaged, or of a newer format", "give the secrets again");
  }
  std::string tag = bytes.substr(nonce_bytes, tag_bytes);
  std::string text = bytes.substr(nonce_bytes + tag_bytes);
  if (!run_cipher(false, key(), bytes.substr(0, nonce_bytes), context, text, tag)) {
    throw Failure(Fault::usage, fmt::format("the key in {} does not open the stored secrets", key_file_.string()),
                  "put back the key that the node had when they were saved, or give the secrets again");
  }
  return text;
}

}  // namespace millrace
