#include "operations/reclaim/reclaim.h"

#include "app/commands/command.h"

namespace headroom::app {
namespace {

constexpr const char* kReclaimNotes =
    R"(It withdraws what nodes lend, evicts the pods that borrow as their disruption budgets allow, and deletes
colocation's PriorityClasses. It refuses while colocation runs. `helm uninstall` runs it for you, and a Headroom
that starts without colocation does the same by itself.

Examples:
  headroom reclaim
  headroom reclaim --timeout=30m   Where a disruption budget lets few pods go at a time)";

}  // namespace

Action declare_reclaim(Flags& flags) {
  flags.notes(kReclaimNotes);
  const auto options = std::make_shared<operations::ReclaimOptions>();
  flags.duration("--timeout", options->timeout, 1s, 24h, "How long to keep trying");
  flags.object("--unless-deployed", options->unless_deployed, "Change nothing while this Deployment exists");
  flags.cluster(options->cluster);
  return [options](std::ostream& out, std::ostream& /*errors*/) { return reclaim(*options, out); };
}

}  // namespace headroom::app
