#include "server/submit.h"

#include "core/error.h"
#include "core/text.h"
#include "db/jobs.h"
#include "server/answers.h"
#include "server/history.h"
#include "server/plan.h"

namespace warpsweep {
namespace {

constexpr size_t kMaxKeyBytes = 256;

// What a fingerprint leaves out.
auto Limits(const v1::JobSpec& spec) {
  return std::tuple(spec.budget_seconds(), spec.max_variants(), spec.priority());
}

}  // namespace

std::string ChooseModel(db::Connection& db, const v1::JobSpec& spec, const Workers& fleet) {
  if (!spec.gpu().empty()) {
    const ModelNames known = db::WorkerModels(db);
    const ModelNames named = ModelsNamed(spec.gpu(), known);
    if (named.size() == 1) return *named.begin();
    if (named.empty()) {
      throw BadInput("no worker has had a GPU like {}; {}", Quote(spec.gpu()),
                     known.empty() ? "start one first, or give --arch"
                                   : Suggest(spec.gpu(), {known.begin(), known.end()}));
    }
    throw BadInput("{} may be {}; give the whole name", Quote(spec.gpu()),
                   Join({named.begin(), named.end()}, " or "));
  }
  if (!spec.has_verify() || !spec.arch().empty() || !spec.recording_sha256().empty()) return "";
  for (const v1::Answer& answer : ApplicableAnswers(db, spec.problem())) {
    const std::string& model = answer.environment().gpu().model();
    for (const auto& [id, worker] : fleet) {
      const v1::Environment& card = worker.environment();
      if (card.gpu().model() == model && AnswerFor(db, spec.problem(), card)) return model;
    }
  }
  return "";
}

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
    job = db::LoadJob(db, first);
    if (!db::HasFingerprint(db, first, fingerprint) ||
        Limits(job.spec()) != Limits(request.spec())) {
      throw BadInput("idempotency key {} belongs to job {}, which has another spec", Quote(key),
                     first);
    }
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
