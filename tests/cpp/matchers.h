// The tests of a folder compile as one unit, so they share these names.
#ifndef HOTJIT_TESTS_CPP_MATCHERS_H_
#define HOTJIT_TESTS_CPP_MATCHERS_H_

#include <gmock/gmock.h>

namespace hotjit {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Ne;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;
using ::testing::UnorderedElementsAre;

}  // namespace hotjit

#endif  // HOTJIT_TESTS_CPP_MATCHERS_H_
