#pragma once

#include "kube/client/client.h"
#include "scheduler/actions.h"

namespace headroom::scheduler {

class ApiActions final : public Actions {
 public:
  explicit ApiActions(kube::Client& client) : client_(client) {}

  void bind(const kube::Pod& pod, const std::string& node, Callback<> done) override;
  void set_condition(const kube::Pod& pod, const kube::Condition& condition, Callback<> done) override;

 private:
  kube::Client& client_;
};

}  // namespace headroom::scheduler
