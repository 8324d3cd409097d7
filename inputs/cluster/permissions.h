#pragma once

#include <string>
#include <vector>

#include "kube/client/client.h"
#include "kube/objects/api_resource.h"

namespace headroom::inputs {

struct Permission {
  std::string verb;
  kube::ApiResource resource;
  std::string subresource;
  kube::ObjectKey scope;

  std::string text() const;
};

// Finds the permissions that a service account lacks, as text. With no account they are the user's own. It
// asks one at a time, so that a cluster that cannot be reached fails on the first.
void find_refused(kube::Client& client, const std::vector<Permission>& needed, const kube::ObjectKey& account,
                  Callback<std::vector<std::string>> done);

}  // namespace headroom::inputs
