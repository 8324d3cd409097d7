
#include <gtest/gtest.h>

#include "base/formats/json_writer.h"
#include "base/formats/yaml.h"
#include "base/text/text.h"

namespace headroom {
namespace {

// The direction is put back at the end, for whoever reads this source.
constexpr std::string_view kHostile = "é→\x1b[2J\r\x7f\u009b\u202e\u202c\nb";

TEST(ControlCharacters, BecomeEscapesAndAllElseStays) {
  EXPECT_EQ(printable(kHostile), "é→\\x1b[2J\\x0d\\x7f\\u009b\\u202e\\u202c\nb");
  EXPECT_EQ(one_line(kHostile), "é→\\x1b[2J\\x0d\\x7f\\u009b\\u202e\\u202c\\nb");
  EXPECT_EQ(printable("cut \xe2\x80"), "cut \xe2\x80");
}

TEST(ControlCharacters, AreEscapedInJsonWhichStillMeansTheSame) {
  const std::string text = to_text(kHostile);
  EXPECT_EQ(text, "\"é→\\u001b[2J\\r\\u007f\\u009b\\u202e\\u202c\\nb\"");
  EXPECT_EQ(Json::parse(text).get<std::string>(), kHostile);
}

TEST(ControlCharacters, AreEscapedInYamlWhichStillMeansTheSame) {
  for (const std::string text : {"a\u009bb", "a\u202eb\u202c", "a\x7f", "a\x1b\nb"}) {
    const std::string json = to_text({{text, text}});
    const std::string yaml = decode_json(json, to_yaml).value_or("");
    EXPECT_EQ(printable(yaml), yaml);
    EXPECT_EQ(yaml_to_json(yaml), std::vector{json});
  }
}

}  // namespace
}  // namespace headroom
