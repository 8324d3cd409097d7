#pragma once

#include "base/shell_words.h"
#include "kube/client/config.h"

namespace headroom::app {

// The flags that keep a pasted command on the same cluster. Each starts with a space.
inline std::string cluster_flags(const kube::ConfigSearch& search) {
  return (search.kubeconfig.empty() ? "" : " --kubeconfig=" + shell_word(search.kubeconfig)) +
         (search.context.empty() ? "" : " --context=" + shell_word(search.context));
}

}  // namespace headroom::app
