// What the harness and a worker say to each other. Both come from one build, so nothing is
// versioned.
//
// The worker first sends a Greeting. After that each request gets one reply.
#pragma once

#include <atomic>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "assay/conformance/case/verdict.h"
#include "assay/conformance/plugin/backend.h"

namespace assay::conformance {

/// The worker's descriptors. Its standard streams are left to the plug-in.
inline constexpr int request_descriptor = 3;
inline constexpr int reply_descriptor = 4;
inline constexpr int progress_descriptor = 5;

/// Starts a word of the worker's command line that has an overload and then its limits.
inline constexpr std::string_view limit_flag = "--limit=";

/// Shared memory, from which the harness sees what a worker was at when it died or stopped moving.
struct Progress {
  std::atomic<std::uint32_t> finished;  ///< Items of the request.
  std::atomic<std::int32_t> process;    ///< The one that serves, which may be a nursery's child.
};

struct Greeting {
  std::string error;              ///< Why the backend cannot be used, if it cannot.
  std::string preflight_failure;  ///< What is wrong with its copies, if anything is.
  BackendInfo info;
};

struct Request {
  enum class Kind : std::uint8_t {
    judge,    ///< A verdict on each case id.
    takes,    ///< A verdict on each OVERLOAD/DTYPE, which is `unsupported` if it is not declared.
    kernels,  ///< What serves each overload. Its verdict is `unsupported` if nothing does.
    lacks,    ///< The dtypes that the backend lacks for one overload, and its limits. It makes no
              ///< call.
    time,     ///< The seconds for `calls` calls of one case.
  };
  Kind kind = Kind::judge;
  std::vector<std::string> items;
  std::int64_t calls = 0;
  double ulps = 0;  ///< By how much to loosen the bounds.
};

struct Reply {
  std::vector<Verdict> verdicts;
  std::vector<Kernel> kernels;
  std::vector<Dtype> lacking;
  std::vector<std::string> limits;
  double seconds = 0;
  bool spent = false;  ///< The last case left the backend unusable, so later ones did not run.
};

/// With its length in front.
template <class Message>
std::string frame(const Message& message);

/// Takes one message off the front of `received`, if it is all there. Throws std::length_error if
/// the bytes are not a message.
template <class Message>
std::optional<Message> unframe(std::string& received);

}  // namespace assay::conformance
