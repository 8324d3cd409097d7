#include "vpa/decision/partial_growth.h"

#include <algorithm>

#include "vpa/decision/amounts.h"
#include "vpa/decision/need.h"

namespace headroom::vpa {

std::vector<PartialGrowth> partial_growths(const kube::PodShape& running, const kube::PodShape& sized) {
  std::vector<PartialGrowth> parts;
  for (const Resource held : {Resource::Cpu, Resource::Memory}) {
    const auto stays = [&](Resource resource, Size was, Size is) {
      return resource == held && was.request > 0 && is.request > was.request;
    };
    Amounts ceilings;
    for (const Change& change : changes_between(running, sized)) {
      if (stays(change.resource, change.from, change.to))
        ceilings[change.container->name][held] = change.from.request;
    }
    if (ceilings.empty()) continue;
    parts.push_back({sized, std::move(ceilings)});
    keep_where(parts.back().size, running, stays);
  }
  return parts;
}

bool outgrows(const kube::ResourceList& room, const kube::PodShape& running, const kube::PodShape& sized) {
  const kube::ResourceList has = kube::effective_requests(running);
  const kube::ResourceList wants = kube::effective_requests(sized);
  return std::ranges::any_of(kResources, [&](Resource resource) {
    return kube::amount_of(room, name_of(resource)) &&
           amount_in(wants, resource) > std::max(amount_in(has, resource), amount_in(room, resource));
  });
}

}  // namespace headroom::vpa
