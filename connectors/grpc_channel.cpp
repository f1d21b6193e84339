#include "connectors/grpc_channel.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>

#include <functional>

#include "model/buffer.h"
#include "model/failure.h"
#include "model/file.h"

namespace millrace {
namespace {

std::string read_pem(const std::filesystem::path& path) {
  return read_text_file(path, size_t{16} << 20);
}

std::shared_ptr<grpc::ChannelCredentials> credentials_for(const TlsSettings& tls) {
  namespace options = grpc::experimental;
  if (tls.mode == TlsMode::disabled) return grpc::InsecureChannelCredentials();
  options::TlsChannelCredentialsOptions chosen;
  const std::string roots = tls.ca_file.empty() ? "" : read_pem(tls.ca_file);
  std::vector<options::IdentityKeyCertPair> identity;
  if (!tls.cert_file.empty()) identity.push_back({read_pem(tls.key_file), read_pem(tls.cert_file)});
  if (!roots.empty() || !identity.empty()) {
    chosen.set_certificate_provider(std::make_shared<options::StaticDataCertificateProvider>(roots, identity));
  }
  if (!roots.empty()) chosen.watch_root_certs();
  if (!identity.empty()) chosen.watch_identity_key_cert_pairs();
  chosen.set_verify_server_certs(tls.mode >= TlsMode::verify_ca);
  if (tls.mode != TlsMode::verify_identity) {
    chosen.set_certificate_verifier(std::make_shared<options::NoOpCertificateVerifier>());
    chosen.set_check_call_host(false);
  }
  return options::TlsCredentials(chosen);
}

grpc::ChannelArguments arguments_for(int largest_message, std::optional<std::chrono::milliseconds> keepalive) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(largest_message);
  // An error's text counts as metadata. Past the default of 8 KiB, another error would take its place.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);
  // The caller decides when to try again.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_SERVICE_CONFIG_DISABLE_RESOLUTION, 1);
  if (keepalive) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, static_cast<int>(keepalive->count()));
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  return arguments;
}

class QueuedCall final : public GrpcCall {
 public:
  explicit QueuedCall(const std::stop_token& stop) : on_stop_(stop, [this] { context_.TryCancel(); }) {}
  QueuedCall(const QueuedCall&) = delete;
  QueuedCall& operator=(const QueuedCall&) = delete;

  ~QueuedCall() override {
    context_.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  void add_header(const std::string& name, const std::string& value) { context_.AddMetadata(name, value); }

  void start(const std::shared_ptr<grpc::Channel>& channel, const std::string& method, const std::string& request) {
    // The headers then leave with the request, and starting needs no answer.
    context_.set_initial_metadata_corked(true);
    stream_ = grpc::GenericStub(channel).PrepareCall(&context_, method, &queue_);
    stream_->StartCall(nullptr);
    const grpc::Slice slice(request);
    request_ = grpc::ByteBuffer(&slice, 1);
    stream_->WriteLast(request_, {}, &request_);
    stream_->Read(&response_, &response_);
  }

  Step next(std::chrono::milliseconds patience) override {
    const auto deadline = std::chrono::system_clock::now() + patience;
    while (!ended_) {
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return Step::nothing_yet;
      ended_ = tag == &status_;
      if (tag != &response_) continue;
      if (ok) return take_response();
      stream_->Finish(&status_, &status_);
    }
    return Step::end;
  }

  [[nodiscard]] std::string_view message() const override { return message_.view(); }
  [[nodiscard]] GrpcStatus status() const override { return {status_.error_code(), status_.error_message()}; }

 private:
  Step take_response() {
    message_.clear();
    message_.reserve(response_.Length());
    if (!response_.Dump(&slices_).ok()) throw Failure(Fault::transient, "a gRPC response cannot be read");
    for (const grpc::Slice& slice : slices_)
      message_.append({reinterpret_cast<const char*>(slice.begin()), slice.size()});
    slices_.clear();
    response_.Clear();
    stream_->Read(&response_, &response_);
    return Step::message;
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  // The address of each of these three is the tag of its operation.
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  grpc::Status status_;
  bool ended_ = false;
  std::vector<grpc::Slice> slices_;
  Buffer message_;
};

}  // namespace

GrpcChannel::GrpcChannel(const std::string& address, const TlsSettings& tls, int largest_message,
                         std::optional<std::chrono::milliseconds> keepalive, std::stop_token stop)
    : stop_(std::move(stop)) {
  // Whatever matters comes back as a call's status.
  gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
  // Debian builds Abseil with this debugging aid, which takes a global lock each time gRPC takes one of its own.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  channel_ =
      grpc::CreateCustomChannel("dns:///" + address, credentials_for(tls), arguments_for(largest_message, keepalive));
}

std::unique_ptr<GrpcCall> GrpcChannel::call(const std::string& method, const std::string& request,
                                            const Headers& headers) const {
  auto call = std::make_unique<QueuedCall>(stop_);
  for (const auto& [name, value] : headers) call->add_header(name, value);
  call->start(channel_, method, request);
  return call;
}

}  // namespace millrace
