#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/error.h"

namespace warpsweep {

// Matches a callable that throws bad input, or that something is missing, with `text` in its
// message.
inline auto RefusesWith(const std::string& text) {
  return testing::Throws<Error>(testing::AllOf(
      testing::Property(&Error::kind,
                        testing::AnyOf(Error::Kind::kBadInput, Error::Kind::kNotFound)),
      testing::Property(&Error::what, testing::HasSubstr(text))));
}

}  // namespace warpsweep
