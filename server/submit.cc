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
                               const std::string& owner, uint64_t continues,
                               const std::set<uint64_t>& active,
                               const std::function<void()>& admit) {
  const std::string& key = request.idempotency_key();
  if (key.size() > kMaxKeyBytes)
    throw BadInput("the idempotency key is over {} bytes", kMaxKeyBytes);
  const std::string fingerprint = Fingerprint(owner, request.spec());
  const std::string own_key = owner + " " + key;
  db::Transaction transaction(db);

  v1::SubmitJobResponse response;
  v1::Job& job = *response.mutable_job();

  if (const uint64_t first = key.empty() ? 0 : db::JobWithKey(db, own_key); first != 0) {
    if (!db::HasFingerprint(db, first, fingerprint)) {
      throw BadInput("idempotency key {} belongs to job {}, which has another spec", Quote(key),
                     first);
    }
    job = db::LoadJob(db, first);
    return response;
  }
  admit();
  if (const auto last = db::LastJob(db, fingerprint);
      last && !request.fresh() && !active.contains(last->id())) {
    job = *last;
    response.set_resumed(job.state() != v1::JOB_STATE_DONE && job.state() != v1::JOB_STATE_FAILED);
  }
  if (!response.resumed()) {
    job.Clear();
    job.set_continues_job_id(continues);
  }
  *job.mutable_spec() = request.spec();
  job.set_owner(owner);
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_message("waiting for a worker");
  if (response.resumed()) {
    db::SaveJob(db, job);
  } else {
    db::AddJob(db, job, fingerprint);
  }
  if (!key.empty()) db::AddKey(db, own_key, job.id());
  transaction.Commit();
  return response;
}

}  // namespace warpsweep
