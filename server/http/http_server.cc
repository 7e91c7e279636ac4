#include "http/http_server.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "http/body_reader.h"
#include "http/connections.h"
#include "http/limits.h"
#include "http/metrics.h"
#include "http/sending.h"
#include "http/work_queue.h"

namespace mien::server {
namespace {

using Clock = std::chrono::steady_clock;

/// One request, from its first line to the end of its response.
struct Exchange {
  void drop_body() {
    reader.reset();
    request.parts.clear();
    request.body = std::vector<std::uint8_t>();
  }

  Request request;
  Clock::time_point start = Clock::now();
  const Route* route = nullptr;
  bool has_key = false;   ///< In a header or a cookie.
  bool is_taken = false;  ///< Whether it has gone to its route.
  std::optional<BodyReader> reader;
  std::optional<Response> response;  ///< Set from when it is known until it is sent.
  int status = 0;                    ///< Set once the response is sent.
  std::size_t discarded = 0;         ///< Bytes of the body that have come since.
};

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Fields fields_of(MHD_Connection* connection, MHD_ValueKind wanted) {
  const auto add = [](void* list, MHD_ValueKind kind, const char* name, std::size_t name_size,
                      const char* value, std::size_t value_size) {
    std::string key(name, name_size);
    if (!key.empty())
      static_cast<Fields*>(list)->emplace_back(kind == MHD_HEADER_KIND ? lower_case(key) : key,
                                               std::string_view(value, value_size));
    return MHD_YES;
  };
  Fields fields;
  MHD_get_connection_values_n(connection, wanted, add, &fields);
  return fields;
}

/// The path is split before it is decoded, so that a name in it may hold a slash.
std::vector<std::string> decode_path(std::string_view target) {
  std::vector<std::string> path = split_path(target.substr(0, target.find('?')));
  for (std::string& segment : path) segment.resize(MHD_http_unescape(segment.data()));
  return path;
}

bool has_body(const Request& request) {
  const std::string length = request.header("content-length");
  return !request.header("transfer-encoding").empty() || (!length.empty() && length != "0");
}

bool has_hung_up(int socket) {
  pollfd state = {.fd = socket, .events = POLLRDHUP};
  return poll(&state, 1, 0) == 1;
}

[[noreturn]] void refuse_without_key() {
  refuse(401, "this needs the server's key, in the header x-api-key");
}

[[noreturn]] void refuse_as_busy() {
  refuse(429, "{} requests are waiting already; try again", kMaxWaitingRequests);
}

}  // namespace

class HttpServer::State {
 public:
  State(const Routes& routes, const Access& access, HttpOptions options)
      : routes_(routes), access_(access), options_(std::move(options)) {}

  ~State() {
    constexpr std::chrono::seconds kTimeToSendResponses{5};
    if (daemon_ == nullptr) return;
    is_stopping_ = true;
    streams.close();
    // libmicrohttpd cannot stop while a connection is set aside.
    for (auto deadline = Clock::now() + kTimeToSendResponses;
         in_lanes_ > 0 || (unsent_ > 0 && Clock::now() < deadline);) {
      if (in_lanes_ > 0) deadline = Clock::now() + kTimeToSendResponses;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    MHD_stop_daemon(daemon_);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void start(int listener) {
    constexpr unsigned kConnectionsToRefuse = 2'048;  // Beyond these, new ones wait in the kernel.
    constexpr std::size_t kBytesOfAConnection = 96 << 10;
    std::signal(SIGPIPE, SIG_IGN);
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 8'192));
      setrlimit(RLIMIT_NOFILE, &files);
    }
    // clang-format off
    daemon_ = MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, on_request, this,
        MHD_OPTION_LISTEN_SOCKET, fcntl(listener, F_DUPFD_CLOEXEC, 0),  // It closes its copy.
        MHD_OPTION_THREAD_POOL_SIZE, static_cast<unsigned>(options_.network_threads),
        MHD_OPTION_CONNECTION_LIMIT, kConnectionsToRefuse,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, kBytesOfAConnection,
        MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(kMaxIdleTime.count()),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, this,
        MHD_OPTION_NOTIFY_COMPLETED, on_end, this,
        MHD_OPTION_END);
    // clang-format on
    if (daemon_ == nullptr) fail(kResource, "the server cannot be started ({})", errno_message());
  }

  std::string metrics() {
    std::size_t waiting = 0;
    for (WorkQueue& lane : lanes_) waiting += lane.waiting();
    return requests_.text() +
           gauge_text("mien_waiting_requests", "Requests that wait for a thread.", waiting) +
           gauge_text("mien_connections", "Open connections.", connections.count()) +
           gauge_text("mien_streams", "Open event streams and downloads.", streams.count()) +
           gauge_text("mien_body_bytes", "Bytes of the bodies that are held.",
                      bodies_.used + unchecked_bodies_.used);
  }

  std::atomic<bool> is_ready = false;
  Connections connections;
  Streams streams;

 private:
  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode code) {
    Connections& all = static_cast<State*>(self)->connections;
    code == MHD_CONNECTION_NOTIFY_STARTED ? all.expect_request(socket_of(connection))
                                          : all.remove(socket_of(connection));
  }

  static void* on_first_line(void* /*self*/, const char* target, MHD_Connection* /*connection*/) {
    return new Exchange{{.path = decode_path(target != nullptr ? target : "")}};
  }

  /// Called for the headers, for each piece of the body, at its end, and again when a lane is done.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* /*path*/,
                               const char* method, const char* /*version*/, const char* data,
                               std::size_t* size, void** context) {
    State& state = *static_cast<State*>(self);
    Exchange& exchange = *static_cast<Exchange*>(*context);
    const bool goes_on = exchange.request.method.empty() ? state.read_headers(connection, exchange, method)
                         : *size > 0 ? state.read_body(connection, exchange, {data, std::exchange(*size, 0)})
                                     : state.respond(connection, exchange);
    return goes_on ? MHD_YES : MHD_NO;
  }

  static void on_end(void* self, MHD_Connection* connection, void** context,
                     MHD_RequestTerminationCode code) {
    State& state = *static_cast<State*>(self);
    const std::unique_ptr<Exchange> exchange(static_cast<Exchange*>(std::exchange(*context, nullptr)));
    if (!exchange) return;
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK) state.connections.expect_request(socket_of(connection));
    if (exchange->is_taken) --state.unsent_;
    if (exchange->status == 0) return;
    const Route* route = exchange->route;
    state.requests_.count(route != nullptr ? route->method + ' ' + route->pattern : "other", exchange->status,
                          std::chrono::duration<double>(Clock::now() - exchange->start).count());
  }

  bool read_headers(MHD_Connection* connection, Exchange& exchange, const char* method) {
    Request& request = exchange.request;
    request.method = *method != '\0' ? method : "?";
    request.headers = fields_of(connection, MHD_HEADER_KIND);
    request.query = fields_of(connection, MHD_GET_ARGUMENT_KIND);
    exchange.route = routes_.find(request);
    attempt(exchange, [&] {
      admit(exchange);
      exchange.reader.emplace(request, exchange.has_key ? bodies_ : unchecked_bodies_);
    });
    if (exchange.response && has_body(request)) refuse_upload(connection, exchange);
    return true;
  }

  /// Throws for whatever the headers show to be wrong.
  void admit(Exchange& exchange) {
    const Request& request = exchange.request;
    if (connections.count() > kMaxConnections)
      refuse(503, "the server has its limit of {} connections; try again", kMaxConnections);
    access_.check_site(request);
    if (exchange.route == nullptr && routes_.methods_for(request).empty())
      refuse(404, "there is no such route; /mien/v1/openapi.json lists them");
    if (exchange.route == nullptr) refuse(405, "this route takes {}", routes_.methods_for(request));
    const Route& route = *exchange.route;
    exchange.has_key = access_.is_allowed(request);
    if (route.needs_key && !exchange.has_key && route.key_field.empty()) refuse_without_key();
    if (route.lane == Lane::kAtOnce) return;
    if (!is_ready) refuse(503, "the server is starting; try again");
    if (lane_of(route).is_full()) refuse_as_busy();
  }

  /// Answers at once, but goes on reading: many clients look at no response until they have sent it all.
  static void refuse_upload(MHD_Connection* connection, Exchange& exchange) {
    exchange.drop_body();
    const Response response = std::exchange(exchange.response, {}).value();
    exchange.status = response.status;
    send_at_once(socket_of(connection), response);
  }

  bool read_body(MHD_Connection* connection, Exchange& exchange, std::string_view bytes) {
    if (exchange.status != 0) return (exchange.discarded += bytes.size()) <= 2 * kMaxBodyBytes;
    attempt(exchange, [&] { exchange.reader.value().add(bytes); });
    if (exchange.response) refuse_upload(connection, exchange);
    return true;
  }

  bool respond(MHD_Connection* connection, Exchange& exchange) {
    if (exchange.status != 0) return false;  // The upload was refused, and has ended.
    if (exchange.response) return send(connection, exchange);
    const int socket = socket_of(connection);
    connections.note_whole_request(socket);
    exchange.is_taken = true;
    ++unsent_;
    attempt(exchange, [&] {
      exchange.reader.value().finish(exchange.route->body);
      if (exchange.route->needs_key && !exchange.has_key) check_key_field(exchange);
    });
    if (!exchange.response && exchange.route->lane == Lane::kAtOnce) run_route(exchange, socket);
    if (exchange.response) return send(connection, exchange);

    ++in_lanes_;
    if (is_stopping_) {
      --in_lanes_;
      attempt(exchange, [] { refuse(503, "the server is stopping"); });
      return send(connection, exchange);
    }
    MHD_suspend_connection(connection);
    const auto hand_back = [this, connection] {
      MHD_resume_connection(connection);
      --in_lanes_;
    };
    const bool is_queued = lane_of(*exchange.route).submit([this, &exchange, socket, hand_back] {
      run_route(exchange, socket);
      hand_back();
    });
    if (is_queued) return true;
    attempt(exchange, refuse_as_busy);
    hand_back();
    return true;
  }

  void check_key_field(Exchange& exchange) const {
    const std::string& name = exchange.route->key_field;
    const std::string* in_path = find_field(exchange.request.path_values, name);
    if (!access_.is_key(in_path != nullptr ? *in_path : exchange.request.form_text(name).value_or("")))
      refuse(401, "this needs the server's key, as {}", name);
  }

  void run_route(Exchange& exchange, int socket) {
    attempt(exchange, [&] {
      // A browser drops the pictures that have scrolled out of sight.
      if (exchange.route->lane == Lane::kFiles && exchange.request.method == "GET" && has_hung_up(socket))
        refuse(400, "the client has closed the connection");
      Response response = exchange.route->handle(exchange.request);
      if (response.stream) streams.check_room();
      exchange.response = std::move(response);
    });
  }

  /// If `work` throws, the exchange gets the response for that.
  void attempt(Exchange& exchange, const std::function<void()>& work) const {
    try {
      return work();
    } catch (const std::exception&) {
      const Refusal refusal = current_refusal();
      const Route* route = exchange.route;
      Response response = route != nullptr ? route->on_error(exchange.request, refusal)
                                           : plain_error(exchange.request, refusal);
      if (refusal.status() == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
      if (refusal.status() == 405)
        response.headers.emplace_back("Allow", routes_.methods_for(exchange.request));
      if (refusal.status() == 429 || refusal.status() == 503)
        response.headers.emplace_back("Retry-After", "1");
      if (refusal.status() == 500 && route != nullptr)
        options_.on_fault(fmt::format("{} {}: {}", route->method, route->pattern, refusal.what()));
      exchange.response = std::move(response);
    }
  }

  bool send(MHD_Connection* connection, Exchange& exchange) {
    exchange.drop_body();  // A client that is slow to read its response should not hold that memory too.
    exchange.status =
        send_response(connection, exchange.request, std::exchange(exchange.response, {}).value(), streams);
    return exchange.status != 0;
  }

  WorkQueue& lane_of(const Route& route) { return lanes_.at(static_cast<int>(route.lane) - 1); }

  static constexpr int kGalleryThreads = 8;  // Some may be waiting for the file's lock.

  const Routes& routes_;
  const Access& access_;
  HttpOptions options_;
  MHD_Daemon* daemon_ = nullptr;
  RequestMetrics requests_;
  std::atomic<bool> is_stopping_ = false;
  BodyBudget bodies_ = {kMaxBytesOfAllBodies};
  BodyBudget unchecked_bodies_ = {kMaxBytesOfUncheckedBodies};
  std::atomic<int> in_lanes_ = 0;
  std::atomic<int> unsent_ = 0;  // Requests that were taken, and whose responses are not yet sent whole.
  std::array<WorkQueue, 3> lanes_ = {{{kGalleryThreads, kMaxWaitingRequests},
                                      {options_.picture_threads, kMaxWaitingRequests},
                                      {options_.file_threads, kMaxWaitingRequests}}};
};

HttpServer::HttpServer(const Routes& routes, const Access& access, HttpOptions options)
    : state_(std::make_unique<State>(routes, access, std::move(options))) {}

HttpServer::~HttpServer() = default;

void HttpServer::start(const Listener& listener) { state_->start(listener.socket.number()); }

void HttpServer::set_ready() { state_->is_ready = true; }

bool HttpServer::is_ready() const { return state_->is_ready; }

void HttpServer::wake_streams() { state_->streams.wake(); }

void HttpServer::end_slow_requests() { state_->connections.end_overdue(); }

std::string HttpServer::metrics() { return state_->metrics(); }

}  // namespace mien::server
