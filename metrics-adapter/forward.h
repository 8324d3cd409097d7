#pragma once

#include <map>

#include "metrics-adapter/pattern.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

struct ForwardTarget {
  http::Url url;
  std::string authority_file;  // Default: the cluster's authority.
  std::string server_name;
  bool skip_verification = false;
  std::optional<Pattern> metrics;  // Those that it gets. Default: those that it lists, or that nobody does.

  // URL[,ca=FILE][,server-name=NAME][,insecure][,metrics=REGEX]
  static Result<ForwardTarget> parse(std::string_view text);
};

// Another adapter, which is asked under Headroom's own identity once the caller has been let in.
class Forward final : public Provider {
 public:
  Forward(Loop& loop, Telemetry& telemetry, const kube::ClientConfig& own, ForwardTarget target,
          kube::ClientOptions options = {});

  void add_offers(std::set<Offer>& offers) const override;
  Claim claim(const Question& question) const override;
  void ask(const Question& question, Callback<Values> done) override;

 private:
  void discover(const std::string& api);
  std::optional<std::string> api_for(const Question& question) const;

  ForwardTarget target_;
  kube::Client client_;
  std::map<std::string, std::set<Offer>> offers_;  // By GROUP/VERSION.
  std::set<std::string> not_served_;
  Ticker discovery_;
};

}  // namespace headroom::metrics
