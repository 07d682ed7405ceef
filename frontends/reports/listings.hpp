#pragma once

#include <ostream>

#include "archsim/graph/trace.hpp"
#include "archsim/runner/machine.hpp"

namespace archsim {

// The trace in the machine's own instructions, as text that reads back to the same programs.
void write_lowered(std::ostream& out, const Machine& machine, const Trace& workload);

// The machine as a TOML file that loads again, with each setting's help, unit, range and source.
void write_machine(std::ostream& out, const Machine& machine);

// A line for each machine.
void write_machine_list(std::ostream& out, const std::vector<Machine>& machines);

// The same two in JSON.
void write_machine_json(std::ostream& out, const Machine& machine);
void write_machine_list_json(std::ostream& out, const std::vector<Machine>& machines);

}  // namespace archsim
