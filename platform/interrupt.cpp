#include "assay/platform/interrupt.h"

#include <atomic>
#include <csignal>

namespace assay {
namespace {

std::atomic<bool> flag = false;

}  // namespace

void catch_interrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { flag = true; };
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // A handler, unlike SIG_IGN, is not inherited by the programs that this one starts.
  action.sa_handler = [](int) {};
  ::sigaction(SIGPIPE, &action, nullptr);
}

void interrupt() { flag = true; }

void forget_interrupt() { flag = false; }

bool interrupted() { return flag; }

}  // namespace assay
