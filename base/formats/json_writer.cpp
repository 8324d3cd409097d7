#include "base/formats/json_writer.h"

#include "base/text/text.h"

namespace headroom {

std::string to_text(const Json& json) {
  return printable_document(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace headroom
