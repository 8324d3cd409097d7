#pragma once

#include "kube/store.h"
#include "tests/faults/clock.h"

namespace headroom::test::faults {

// Carries one kind's changes to a process's cache. They keep their order, but while `faulty` holds they may
// come late or twice, or be lost until the kind is listed again.
template <class T>
class Watch {
 public:
  Watch(ProcessClock& clock, Dice& dice, const bool& faulty, kube::Store<T>& truth, kube::Store<T>& cache)
      : clock_(clock), dice_(dice), faulty_(faulty), truth_(truth), cache_(cache) {
    truth.observe(clock.guard([this](const Ptr& before, const Ptr& after) { carry(before, after); }));
    list();
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;

 private:
  using Ptr = kube::Store<T>::Ptr;

  void list() {
    broken_ = false;
    for (const auto& [key, object] : kube::ObjectMap(cache_.all())) {
      if (!truth_.find(key)) cache_.erase(key);
    }
    for (const auto& [key, object] : truth_.all()) cache_.put(*object);
  }

  void carry(const Ptr& before, const Ptr& after) {
    if (broken_) return;
    const bool lost = broken_ = faulty_ && dice_.chance(0.005);
    const int copies = faulty_ && dice_.chance(0.05) ? 2 : 1;
    const Duration longest_lag = faulty_ && dice_.chance(0.05) ? 10s : 50ms;
    // A silent watch is replaced after a minute and a half.
    free_at_ = std::max(free_at_, clock_.uptime() + dice_.within(1ms, lost ? 90s : longest_lag));
    clock_.post_after(free_at_ - clock_.uptime(), [=, this] {
      if (lost) return list();
      for (int i = 0; i < copies; ++i) after ? cache_.put(*after) : cache_.erase(before->meta.key);
    });
  }

  ProcessClock& clock_;
  Dice& dice_;
  const bool& faulty_;
  kube::Store<T>& truth_;
  kube::Store<T>& cache_;
  bool broken_ = true;
  Duration free_at_{};
};

}  // namespace headroom::test::faults
