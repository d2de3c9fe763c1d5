#include "server/submit.h"

#include "core/error.h"
#include "core/text.h"
#include "db/jobs.h"
#include "server/plan.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxKeyBytes = 256;

}  // namespace

v1::SubmitJobResponse StoreJob(db::Connection& db, const v1::SubmitJobRequest& request,
                               const std::function<bool(uint64_t)>& is_active) {
  const std::string& key = request.idempotency_key();
  if (key.size() > kMaxKeyBytes)
    throw BadInput("the idempotency key is over {} bytes", kMaxKeyBytes);
  const std::string fingerprint = Fingerprint(request.spec());
  db::Transaction transaction(db);
  const std::vector<uint64_t> alike = db::JobsWithFingerprint(db, fingerprint);
  v1::SubmitJobResponse response;
  v1::Job& job = *response.mutable_job();

  if (const uint64_t first = key.empty() ? 0 : db::JobWithKey(db, key); first != 0) {
    if (std::ranges::count(alike, first) == 0) {
      throw BadInput("idempotency key {} belongs to job {}, which has another spec", Quote(key),
                     first);
    }
    job = db::LoadJob(db, first);
    return response;
  }
  if (!request.fresh() && !alike.empty() && !is_active(alike.front())) {
    job = db::LoadJob(db, alike.front());
    response.set_resumed(job.state() != v1::JOB_STATE_DONE && job.state() != v1::JOB_STATE_FAILED);
  }
  if (!response.resumed()) job.Clear();
  *job.mutable_spec() = request.spec();
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_message("waiting for a worker");
  if (response.resumed()) {
    db::SaveJob(db, job);
  } else {
    db::AddJob(db, job, fingerprint);
  }
  if (!key.empty()) db::AddKey(db, key, job.id());
  transaction.Commit();
  return response;
}

}  // namespace warpsweep
