#pragma once

#include <string>

#include "db/sqlite.h"
#include "warpsweep/v1/client_service.pb.h"

// A job's screened results, as clients read them.
namespace warpsweep {

// A page's bounds. The token is a number whose meaning is the list's own; an empty one gives 0.
struct Page {
  Page(uint32_t page_size, const std::string& page_token);

  size_t size;
  uint64_t token = 0;
};

// Of a job's searches on the model that `gpu` names, or on any, the one with most results.
const v1::Search& PickSearch(const v1::Job& job, const std::string& gpu);

v1::ListResultsResponse ListResults(db::Connection& db, const v1::ListResultsRequest& request);

// The kinds of failure in a search, with an example of each.
std::string WhyAllFailed(db::Connection& db, const v1::Search& search);

// Refuses a search whose raw samples have been removed.
void RequireSamples(db::Connection& db, uint64_t job, uint64_t search);

}  // namespace warpsweep
