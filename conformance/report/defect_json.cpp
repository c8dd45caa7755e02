#include "assay/conformance/report/defect_json.h"

#include <limits>
#include <nlohmann/json.hpp>

#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

using Json = nlohmann::ordered_json;

/// By AssayStatus. The harness takes any other for a failure.
constexpr std::array status_names = {"ok", "unsupported", "invalid", "failed"};
constexpr double any_amount = std::numeric_limits<double>::max();

struct Keys {
  Json operator()(const BrokenRule&) const { return Json::object(); }
  Json operator()(const LostProcess& lost) const { return {{"signal", lost.signal}}; }

  Json operator()(const WrongElements& wrong) const {
    Json keys = {{"wrong", name(wrong.kind)},  {"count", wrong.count},
                 {"ulps", wrong.ulps},         {"index", wrong.coordinates},
                 {"expected", wrong.expected}, {"actual", wrong.actual},
                 {"bound", wrong.bound},       {"difference", wrong.error}};
    if (wrong.factor) {
      keys["factor"] = *wrong.factor;
    }
    return keys;
  }

  Json operator()(const WrongProperty& wrong) const {
    return {{"property", wrong.property}, {"expected", wrong.expected}, {"actual", wrong.actual}};
  }

  Json operator()(const WrongStatus& wrong) const {
    const bool known = wrong.status >= ASSAY_OK && wrong.status <= ASSAY_FAILED;
    return {{"status", status_names[known ? wrong.status : ASSAY_FAILED]},
            {"error", wrong.error},
            {"broken_rule", wrong.broken_rule}};
  }
};

std::string text_of(const JsonField& field, std::string_view key) {
  return printable(field[key].text());
}

WrongElements read_elements(const JsonField& field) {
  WrongElements wrong;
  wrong.kind = parse_name<Wrongness>("kind of wrong value", field["wrong"].text(), wrongness_names);
  wrong.count = field["count"].count();
  wrong.ulps = field["ulps"].amount(any_amount);
  for (const JsonField& coordinate : field["index"].items()) {
    wrong.coordinates.push_back(coordinate.count());
  }
  wrong.expected = text_of(field, "expected");
  wrong.actual = text_of(field, "actual");
  wrong.bound = field["bound"].amount(any_amount);
  wrong.error = field["difference"].amount(any_amount);
  if (field.has("factor")) {
    wrong.factor = field["factor"].amount(any_amount);
  }
  return wrong;
}

}  // namespace

Json defect_json(const Defect& defect) {
  Json item = {{"symptom", name(defect.symptom)},
               {"subject", defect.subject},
               {"message", defect.headline()}};
  item.update(std::visit(Keys(), defect.detail));
  return item;
}

Defect read_defect(const JsonField& field) {
  Defect defect;
  defect.symptom = parse_name<Symptom>("symptom", field["symptom"].text(), symptom_names);
  defect.subject = text_of(field, "subject");
  if (field.has("wrong")) {
    defect.detail = read_elements(field);
  } else if (field.has("property")) {
    defect.detail = WrongProperty{text_of(field, "property"), text_of(field, "expected"),
                                  text_of(field, "actual")};
  } else if (field.has("status")) {
    defect.detail =
        WrongStatus{parse_name<AssayStatus>("status", field["status"].text(), status_names),
                    text_of(field, "error"), text_of(field, "broken_rule")};
  } else if (field.has("signal")) {
    defect.detail = LostProcess{text_of(field, "signal"), text_of(field, "message")};
  } else {
    defect.detail = BrokenRule{text_of(field, "message")};
  }
  return defect;
}

}  // namespace assay::conformance
