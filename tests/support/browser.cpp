#include "tests/support/browser.h"

#include <csignal>

#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "tests/support/cluster/control_plane.h"
#include "tests/support/http_call.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::test {

// The driver attaches to a browser of ours, which therefore ends with the test whatever becomes of the
// driver. That browser can resolve no name, so it reaches only loopback.
Browser::Browser() : port_(free_port()) {
  const int debugging_port = free_port();
  const char* sandbox =
      geteuid() == 0 ? "--no-sandbox" : "--enable-sandbox";  // As root it will not start in one.
  chromium_ =
      must(Process::start({{"chromium", "--headless", sandbox, "--disable-quic", "--disable-sync",
                            "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
                            "--disable-background-networking", "--disable-component-update",
                            "--disable-crash-reporter", "--no-proxy-server", "--ignore-certificate-errors",
                            "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                            "--user-data-dir=" + files_.path("profile"),
                            fmt::format("--remote-debugging-port={}", debugging_port), "about:blank"},
                           {{"HOME", files_.path()}, {"TMPDIR", files_.path()}}},
                          files_.path("chromium.log")));
  driver_ =
      must(Process::start({{"chromedriver", fmt::format("--port={}", port_)}}, files_.path("driver.log")));
  wait_until("Chromium listens",
             [&] { return call_port(debugging_port, {.target = "/json/version"}).succeeded(); });
  const Json wishes{
      {"goog:chromeOptions", {{"debuggerAddress", fmt::format("127.0.0.1:{}", debugging_port)}}},
      {"goog:loggingPrefs", {{"browser", "SEVERE"}}}};
  wait_until("the driver has a session", [&] {
    session_ =
        "/" + command("", {{"capabilities", {{"alwaysMatch", wishes}}}}).at("sessionId").get<std::string>();
    return true;
  });
}

// Asked to end, it takes its own children along.
Browser::~Browser() {
  chromium_->signal(SIGTERM);
  chromium_->wait(10s);
}

// A null body makes it a GET.
Json Browser::command(const std::string& path, const Json& body) {
  const http::Response response = call_port(port_, {.method = body.is_null() ? "GET" : "POST",
                                                    .target = "/session" + session_ + path,
                                                    .headers = {{"content-type", "application/json"}},
                                                    .body = body.is_null() ? "" : to_text(body)});
  Json value = Json::parse(response.body).at("value");
  if (!response.succeeded()) throw std::runtime_error(path + ": " + value.value("message", response.body));
  return value;
}

void Browser::resize(int width, int height) {
  command("/goog/cdp/execute",
          {{"cmd", "Emulation.setDeviceMetricsOverride"},
           {"params", {{"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}}}});
}

void Browser::act_on(const std::string& selector, const std::string& action, const Json& body) {
  wait_until(fmt::format("{} takes a {}", selector, action), [&] {
    const Json element = command("/element", {{"using", "css selector"}, {"value", selector}});
    command(fmt::format("/element/{}/{}", element.begin()->get<std::string>(), action), body);
    return true;
  });
}

void Browser::click(const std::string& selector) {
  act_on(selector, "click", Json::object());
}

void Browser::type(const std::string& selector, const std::string& keys) {
  act_on(selector, "value", {{"text", keys}});
}

std::string Browser::await_text(const std::string& selector, const std::string& text) {
  std::string shown;
  wait_until(fmt::format("{} says {}", selector, text), [&] {
    shown = evaluate(fmt::format("document.querySelector({}).innerText", to_text(selector)));
    if (shown.find(text) == std::string::npos) throw std::runtime_error(shown);
    return true;
  });
  return shown;
}

Json Browser::evaluate(const std::string& expression) {
  return command("/execute/sync", {{"script", "return " + expression}, {"args", Json::array()}});
}

std::vector<std::string> Browser::errors() {
  std::vector<std::string> messages;
  for (const Json& entry : command("/se/log", {{"type", "browser"}})) messages.push_back(entry["message"]);
  return messages;
}

void Browser::save_screenshot(const std::string& path) {
  must(write_file(path, must(base64_decode(command("/screenshot", nullptr).get<std::string>()))));
}

}  // namespace headroom::test
