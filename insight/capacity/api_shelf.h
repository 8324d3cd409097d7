#pragma once

#include "insight/capacity/keeper.h"
#include "kube/client/client.h"

namespace headroom::insight {

// A LoadHistory in Headroom's own namespace.
class ApiShelf final : public Shelf {
 public:
  ApiShelf(kube::Client& client, std::string ns) : client_(client), ns_(std::move(ns)) {}

  void read(Callback<kube::LoadHistory> done) override;
  void write(const kube::LoadHistory& history, Callback<> done) override;

 private:
  kube::Client& client_;
  std::string ns_;
};

}  // namespace headroom::insight
