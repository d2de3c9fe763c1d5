#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/error.h"

namespace warpsweep {

// Matches a callable that throws bad input, or another `kind`, whose message holds `text`.
inline auto RefusesWith(const std::string& text, Error::Kind kind = Error::Kind::kBadInput) {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace warpsweep
