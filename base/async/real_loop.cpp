#include "base/async/real_loop.h"

#include <csignal>
#include <ctime>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>

#include "base/async/activity.h"
#include "base/async/timer_task.h"

namespace headroom {

// Asio serves its handlers in order of arrival. Timers and posted tasks wait in queues of their own, which
// get one slice at a time, so that a request to the webhook does not wait for a backlog of them.
struct RealLoop::Asio {
  using Clock = boost::asio::steady_timer::clock_type;

  Asio() = default;
  Asio(const Asio&) = delete;
  Asio& operator=(const Asio&) = delete;

  // Tasks hold sockets, which must go before the context does.
  ~Asio() {
    workers.reset();
    awaiting_workers.clear();
    while (!tasks.empty()) tasks.extract(tasks.begin());
    while (take_posted()) continue;
  }

  void post(Task task) {
    const std::scoped_lock lock(mutex);
    posted.push_back(std::move(task));
    if (!std::exchange(is_slice_due, true)) boost::asio::post(context, [this] { run_posted_tasks(); });
  }

  Task take_posted() {
    const std::scoped_lock lock(mutex);
    is_slice_due = !posted.empty();
    if (!is_slice_due) return nullptr;
    Task first = std::move(posted.front());
    posted.pop_front();
    return first;
  }

  void run_posted_tasks() {
    const Clock::time_point end = Clock::now() + kSlice;
    while (!context.stopped() && Clock::now() < end) {
      const Task task = take_posted();
      if (!task) return;
      const Activity activity(task);
      task();
    }
    boost::asio::post(context, [this] { run_posted_tasks(); });
  }

  // Every request leaves a cancelled deadline behind, and waking for it costs as much as a short task.
  void wake_for_first() {
    while (!tasks.empty() && is_cancelled(tasks.begin()->second)) tasks.erase(tasks.begin());
    if (tasks.empty()) return;
    timer.expires_at(tasks.begin()->first);
    timer.async_wait([this](boost::system::error_code replaced) {
      if (!replaced) run_due_tasks();
    });
  }

  void run_due_tasks() {
    const Clock::time_point now = Clock::now();
    while (!tasks.empty() && tasks.begin()->first <= now && !context.stopped()) {
      tasks.extract(tasks.begin()).mapped()();
      if (Clock::now() >= now + kSlice) break;
    }
    wake_for_first();
  }

  std::mutex mutex;  // For the next two.
  std::deque<Task> posted;
  bool is_slice_due = false;
  boost::asio::io_context context{1};
  boost::asio::signal_set signals{context};
  boost::asio::steady_timer timer{context};
  std::multimap<Clock::time_point, Task> tasks;
  std::list<Task> awaiting_workers;
  std::optional<boost::asio::thread_pool> workers;
};

RealLoop::RealLoop() : asio_(std::make_unique<Asio>()) {}

RealLoop::~RealLoop() = default;

Time RealLoop::now() const {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

Duration RealLoop::uptime() const {
  // Unlike the steady clock this one runs on while the machine sleeps, as a Lease does.
  timespec boot{};
  clock_gettime(CLOCK_BOOTTIME, &boot);
  return std::chrono::seconds(boot.tv_sec) + Duration(boot.tv_nsec / 1000);
}

void RealLoop::post(Task task) {
  asio_->post(std::move(task));
}

void RealLoop::post_after(Duration delay, Task task) {
  const auto added = asio_->tasks.emplace(Asio::Clock::now() + delay, std::move(task));
  if (added == asio_->tasks.begin()) asio_->wake_for_first();
}

void RealLoop::run_on_thread(Task work, Task done) {
  constexpr size_t kThreads = 2;
  if (!asio_->workers) asio_->workers.emplace(kThreads);
  std::list<Task>& awaiting = asio_->awaiting_workers;
  const auto place = awaiting.insert(awaiting.end(), std::move(done));
  boost::asio::post(*asio_->workers, [&context = asio_->context, &awaiting, place, job = std::move(work)] {
    job();
    boost::asio::post(context, [&awaiting, place] {
      const Task then = std::move(*place);
      awaiting.erase(place);
      then();
    });
  });
}

void RealLoop::run() {
  const auto keep_running = boost::asio::make_work_guard(asio_->context);
  asio_->context.restart();
  asio_->context.run();
}

void RealLoop::stop() {
  asio_->context.stop();
}

void RealLoop::on_termination_signal(Task task) {
  for (const int signal : {SIGINT, SIGTERM}) asio_->signals.add(signal);
  asio_->signals.async_wait([this, react = std::move(task)](boost::system::error_code error, int /*signal*/) {
    if (error) return;
    on_termination_signal(react);
    react();
  });
}

boost::asio::io_context& RealLoop::context() {
  return asio_->context;
}

}  // namespace headroom
