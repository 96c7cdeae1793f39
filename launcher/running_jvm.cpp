#include "running_jvm.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <csignal>
#include <fstream>
#include <system_error>
#include <thread>

#include "options/spelling.h"
#include "runtime/support/scope_exit.h"

namespace sunda {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestListenerStart = 10s;
constexpr size_t kLongestArgument = 1024;

[[noreturn]] void fail(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

}  // namespace

class RunningJvm::Socket {
 public:
  Socket() : descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    if (descriptor < 0) fail("Cannot create a socket");
  }
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(descriptor); }

  /// Empty if the other side hangs up without an answer.
  [[nodiscard]] std::string exchange(std::string_view request) const {
    if (send(descriptor, request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request)) return "";
    std::string answer;
    std::array<char, 1024> part{};
    for (ssize_t bytes = 0; (bytes = read(descriptor, part.data(), part.size())) > 0;)
      answer.append(part.data(), bytes);
    return answer;
  }

  const int descriptor;
};

RunningJvm::RunningJvm(std::string_view pid) {
  const auto [end, error] = std::from_chars(pid.data(), pid.data() + pid.size(), pid_);
  if (error != std::errc() || end != pid.data() + pid.size() || pid_ <= 0) {
    throw std::runtime_error(fmt::format("'{}' is not a process id; jps or ps lists them", pid));
  }
  if (status("Tgid") != std::to_string(pid_)) throw std::runtime_error(fmt::format("There is no process {}", pid_));
  if (!std::ifstream(inProc("maps"))) fail(fmt::format("Cannot attach to process {} as this user", pid_));
  if (!library("libjvm.so")) throw std::runtime_error(fmt::format("Process {} is not a JVM", pid_));
}

std::string RunningJvm::inProc(std::string_view name) const { return fmt::format("/proc/{}/{}", pid_, name); }

std::string RunningJvm::status(std::string_view key) const {
  std::ifstream file(inProc("status"));
  for (std::string line; std::getline(file, line);) {
    const auto words = split(line, ":\t");
    if (words.size() > 1 && words.front() == key) return std::string(words.back());
  }
  return "";
}

std::string RunningJvm::temporaryFile(std::string_view stem) const {
  const std::string inner = status("NSpid");
  return inProc(fmt::format("root/tmp/{}{}", stem, inner.empty() ? std::to_string(pid_) : inner));
}

std::optional<std::string> RunningJvm::library(std::string_view name) const {
  constexpr std::string_view kReplaced = " (deleted)";
  std::ifstream maps(inProc("maps"));
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(kReplaced)) line.resize(line.size() - kReplaced.size());
    if (line.ends_with(fmt::format("/{}", name))) return line.substr(line.find('/'));
  }
  return std::nullopt;
}

bool RunningJvm::sees(const std::string& path) const { return access(inProc("root" + path).c_str(), F_OK) == 0; }

bool RunningJvm::connect(const Socket& socket) const {
  sockaddr_un address{.sun_family = AF_UNIX};
  temporaryFile(".java_pid").copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(socket.descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    if (errno == ENOENT || errno == ECONNREFUSED) return false;
    fail(fmt::format("Cannot attach to JVM {}", pid_));
  }
  // Anyone can create a file of that name.
  ucred peer{};
  socklen_t bytes = sizeof peer;
  if (getsockopt(socket.descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) != 0 || peer.pid != pid_) {
    throw std::runtime_error(fmt::format("{} belongs to another process", address.sun_path));
  }
  return true;
}

// SIGQUIT starts the listener if this file exists. It would end a JVM that is still starting, or was given -Xrs.
void RunningJvm::startListenerAndConnect(const Socket& socket) const {
  const auto refusal = [&] {
    return std::runtime_error(fmt::format(
        "JVM {} does not answer: it is still starting, is stopped, or has -XX:+DisableAttachMechanism", pid_));
  };
  if ((std::stoull(status("SigCgt"), nullptr, 16) >> (SIGQUIT - 1) & 1) == 0) throw refusal();
  // It would take the signal as a request to print its threads.
  std::ifstream command(inProc("cmdline"));
  bool isDisabled = false;
  for (std::string word; std::getline(command, word, '\0');) {
    if (word.starts_with("-XX:") && word.ends_with("DisableAttachMechanism")) isDisabled = word[4] == '+';
  }
  if (isDisabled) throw refusal();

  const std::string trigger = temporaryFile(".attach_pid");
  const int file = open(trigger.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file >= 0) close(file);
  if (file < 0 && errno != EEXIST) fail("Cannot create " + trigger);
  const ScopeExit remove([&] { unlink(trigger.c_str()); });
  if (kill(pid_, SIGQUIT) != 0) fail(fmt::format("Cannot attach to JVM {}", pid_));
  const auto deadline = std::chrono::steady_clock::now() + kLongestListenerStart;
  while (!connect(socket)) {
    if (std::chrono::steady_clock::now() > deadline) throw refusal();
    std::this_thread::sleep_for(10ms);
  }
}

int RunningJvm::loadAgent(const std::string& library, const std::string& options) const {
  if (library.size() > kLongestArgument || options.size() > kLongestArgument) {
    throw std::runtime_error(fmt::format("A running JVM takes at most {} bytes of switches or path", kLongestArgument));
  }
  const Socket socket;
  if (!connect(socket)) startListenerAndConnect(socket);
  // The protocol's version, the command, and its three arguments.
  const std::string answer = socket.exchange(fmt::format("1{0}load{0}{1}{0}true{0}{2}{0}", '\0', library, options));
  constexpr std::string_view kSuccess = "0\nreturn code: ";
  if (answer.starts_with(kSuccess)) return std::stoi(answer.substr(kSuccess.size()));
  std::string cause(trimmed(std::string_view(answer).substr(answer.find('\n') + 1)));
  std::ranges::replace(cause, '\n', ' ');
  throw std::runtime_error(fmt::format("JVM {} refused to load Sunda: {}", pid_, cause.empty() ? "it hung up" : cause));
}

}  // namespace sunda
