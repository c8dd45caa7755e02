#include "assay/conformance/worker/executor.h"

#include "assay/conformance/worker/server.h"
#include "assay/conformance/worker/session.h"
#include "assay/platform/interrupt.h"

namespace assay::conformance {
namespace {

class InProcess final : public Executor {
 public:
  explicit InProcess(const WorkerSettings& settings)
      : backend_(settings.in_process, settings.backend.options),
        server_(backend_, settings.lists_its_overloads(), settings.limits) {}

  Greeting greeting(double /*timeout*/) override { return server_.greeting(); }

  Reply ask(const Request& request, double /*timeout*/) override {
    if (interrupted()) {
      throw Interrupted();
    }
    Progress unwatched;
    return server_.answer(request, unwatched);
  }

 private:
  Backend backend_;
  Server server_;
};

}  // namespace

std::unique_ptr<Executor> start_executor(const WorkerSettings& settings) {
  if (settings.in_process != nullptr) {
    return std::make_unique<InProcess>(settings);
  }
  return std::make_unique<Session>(settings);
}

}  // namespace assay::conformance
