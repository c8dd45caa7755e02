// The harness on the CUDA plug-in: how often its copies wait, as the emulated GPU counts it.
#include <gmock/gmock.h>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/judge/preflight.h"
#include "emulated_launch.h"

namespace assay::conformance {
namespace {

using reference::cuda::activity;
using testing::HasSubstr;

/// On the `smoke` cases of every 25th overload, all of which must pass.
double waiting_copies_per_case(const AssayPlugin& table) {
  Backend backend(&table, {});
  Subject subject(backend);
  activity = {};
  std::int64_t cases = 0;
  for (std::size_t i = 0; i < schemas().size(); i += 25) {
    for_each_case(schemas()[i], {.level = Level::smoke}, [&](const Case& item) {
      const Verdict verdict = judge(subject, item);
      EXPECT_NE(verdict.outcome, Outcome::failed) << to_id(item);
      cases += verdict.outcome == Outcome::passed ? 1 : 0;
      return true;
    });
  }
  return static_cast<double>(activity.copying_waits) / static_cast<double>(cases);
}

TEST(CudaTransfers, ACaseWaitsForFewerThanThreeCopies) {
  const double copies = waiting_copies_per_case(*assay_plugin());
  RecordProperty("waiting_copies_per_case", std::to_string(copies));
  EXPECT_LT(copies, 3);
}

TEST(CudaTransfers, ThePreflightNamesABatchFunctionThatLeavesOutItsLastCopy) {
  AssayPlugin table = *assay_plugin();
  table.download_batch = [](AssayBackend* backend, const AssayCopy* copies, std::size_t count) {
    return assay_plugin()->download_batch(backend, copies, count - 1);
  };
  Backend forgets_downloads(&table, {});
  EXPECT_THAT(preflight(forgets_downloads), HasSubstr("`download_batch` does not"));

  table.upload_batch = [](AssayBackend*, const AssayCopy*, std::size_t) -> AssayStatus {
    return ASSAY_OK;
  };
  Backend forgets_uploads(&table, {});
  EXPECT_THAT(preflight(forgets_uploads), HasSubstr("`upload_batch` does not"));
}

TEST(CudaTransfers, AWriteToAnInputIsSeenThroughABatch) {
  AssayPlugin table = *assay_plugin();
  table.call = [](AssayBackend* backend, const AssayOperator* op, const AssayValue* arguments,
                  std::size_t count, const AssayValue** results, std::size_t* result_count) {
    const AssayPlugin& inner = *assay_plugin();
    const AssayOperator* negate = nullptr;
    inner.lookup(backend, "neg_", &negate);
    inner.call(backend, negate, arguments, 1, results, result_count);
    inner.release_tensor(backend, (*results)->as.tensor);
    return inner.call(backend, op, arguments, count, results, result_count);
  };
  Backend backend(&table, {});
  Subject subject(backend);
  EXPECT_TRUE(judge(subject, parse_id("abs/values/0/self=float32:5")).failure.has(Symptom::memory));
}

TEST(CudaTransfers, TheNumberOfWorkersIsAnOption) {
  const auto workers = [](const std::string& option) {
    return Backend(assay_plugin(), {&option, 1}).info().max_workers;
  };
  EXPECT_EQ(workers("workers=12"), 12);
  EXPECT_THAT([&] { workers("workers=0"); },
              testing::ThrowsMessage<std::exception>(HasSubstr("a positive integer, not '0'")));
}

}  // namespace
}  // namespace assay::conformance
