#include "fuzz/fuzzer.h"
#include "kube/objects/quantity.h"

void headroom::fuzz(std::string_view input) {
  const Result<kube::Quantity> amount = kube::Quantity::parse(input);
  if (!amount) return;
  require(kube::Quantity::parse(amount->text()) == *amount);
  require(kube::Quantity::parse(amount->binary_text()) == *amount);
  require((amount->milli() > 0) == (amount->approximate() > 0) &&
          (amount->whole() < 0) == (amount->milli() < 0));
}
