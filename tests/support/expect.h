#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/error.h"

namespace warpsweep {

// Matches a callable that throws bad input whose message holds `text`.
inline auto RefusesWith(const std::string& text) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, Error::Kind::kBadInput),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace warpsweep
