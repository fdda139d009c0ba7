#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "support/launch.hpp"

namespace lakkos::bench {

/// A child process that answers each line on its input with a line of JSON, and sleeps in between.
class Worker {
 public:
  explicit Worker(std::vector<std::string> words) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail("connect to");
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::vector<char*> argv(words.size() + 1);
    for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

    int error = 0;
    unbound(
        [&] { error = posix_spawnp(&child_, argv[0], &actions, nullptr, argv.data(), environ); });
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
      close(socket_);
      fail("start");
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    shutdown(socket_, SHUT_WR);
    waitpid(child_, nullptr, 0);
    close(socket_);
  }

  [[nodiscard]] nlohmann::json ask(const std::string& command) const {
    // Long enough for the last worker's threads to stop spinning.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    const std::string line = command + "\n";
    if (send(socket_, line.data(), line.size(), MSG_NOSIGNAL) < 0) fail("write to");
    std::string answer;
    for (char c = 0; c != '\n'; answer += c) {
      if (read(socket_, &c, 1) != 1) fail("hear from");
    }
    return nlohmann::json::parse(answer);
  }

 private:
  [[noreturn]] static void fail(const std::string& what) {
    throw std::runtime_error("could not " + what + " a worker process");
  }

  int socket_ = -1;
  pid_t child_ = 0;
};

}  // namespace lakkos::bench
