#include "app/version.h"

namespace headroom::app {

std::string_view version() {
  return HEADROOM_VERSION;
}

}  // namespace headroom::app
