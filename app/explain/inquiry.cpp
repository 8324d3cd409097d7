#include "app/explain/inquiry.h"

#include "app/explain/own_view.h"
#include "base/json_writer.h"
#include "insight/workloads/documents.h"

namespace headroom::app {

bool Inquiry::must_do_without(const Result<std::string>& answer, std::string_view lacking) {
  from_headroom_ = answer || !is_out_of_reach(answer.error());
  if (from_headroom_) return false;
  notes_ << fmt::format("note: this comes from the objects, not from Headroom, so it lacks {}.\nnote: {}.\n",
                        lacking, one_line(answer.error().message));
  return true;
}

Result<insight::Explanation> Inquiry::explain(const insight::WorkloadId& id) {
  const Result<std::string> answer =
      remote_.ask_headroom(insight::kExplanationResource, {id.ns, api_name(id)});
  if (must_do_without(answer, "the time of the next change, forecasts and room"))
    return explain_from_objects(remote_, id, notes_);
  return decode_reply(answer, insight::decode_explanation);
}

Result<std::vector<insight::WorkloadStatus>> Inquiry::statuses(const std::string& ns) {
  const Result<std::string> answer = remote_.ask_headroom(insight::kStatusResource, {ns, ""});
  if (must_do_without(answer, "how many replicas each needs"))
    return statuses_from_objects(remote_, ns, notes_);
  return decode_reply(answer, [](JsonView list) { return list["items"].each(insight::decode_status); });
}

// In ASCII, since some terminals obey control characters that JSON leaves as they are.
std::string Inquiry::json_of(Json answer) const {
  answer["source"] = from_headroom_ ? "Headroom" : "Objects";
  return answer.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace headroom::app
