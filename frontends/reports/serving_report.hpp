#pragma once

#include <ostream>

#include "archsim/studies/serving.hpp"
#include "frontends/reports/json_writer.hpp"

namespace archsim {

void write_text(std::ostream& out, const Serving& serving);
void write_json(std::ostream& out, const Serving& serving);
void write_csv(std::ostream& out, const Serving& serving);

// Adds to the open object the requests, the rows and the service times.
void write_results(JsonWriter& json, const Serving& serving);

// The whole report, for a server of requests or of tokens.
template <class AnyServing>
void write_serving_json(std::ostream& out, const AnyServing& serving) {
  JsonWriter json(out);
  json.open_report();
  json.text("engine", engine_names()[static_cast<int>(serving.engine)]);
  write_results(json, serving);
  json.raw("notes", json_value(serving.notes));
  json.close();
}

}  // namespace archsim
