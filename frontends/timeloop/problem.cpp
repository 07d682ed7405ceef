#include "frontends/timeloop/problem.hpp"

#include <algorithm>

#include "archsim/ops/limits.hpp"
#include "archsim/support/math.hpp"

namespace archsim::timeloop {
namespace {

using spatial::Axis;
using spatial::kA;
using spatial::kB;
using spatial::kC;
using spatial::Problem;
using spatial::Projection;

class ProblemReader {
 public:
  ProblemReader(const Yaml& section, const Yaml& variables)
      : shape_(section.require("shape")),
        instance_(section["instance"].exists() ? section["instance"] : section),
        variables_(variables) {}

  NamedProblem read() {
    if (shape_.kind != Yaml::Kind::kMap)
      shape_.refuse("archsim has no built-in shapes; give its dimensions and data_spaces");
    if (shape_["flatten"].is_set()) shape_["flatten"].refuse("archsim cannot honour flatten");
    read_dimensions();
    const Yaml& spaces = shape_.any_of({"data_spaces", "data-spaces"});
    const auto is_written = [](const Yaml& space) {
      return space.any_of({"read_write", "read-write"}).is_set();
    };
    if (spaces.list().size() != spatial::kOperands ||
        std::ranges::count_if(spaces.list(), is_written) != 1) {
      shape_.refuse("archsim needs three data_spaces, of which one is read_write");
    }
    // The second input is b, unless the first is the weights.
    const Yaml& first = *std::ranges::find_if_not(spaces.list(), is_written);
    int next = lowercase(first.require("name").word()) == "weights" ? kB : kA;
    for (const Yaml& space : spaces.list())
      read_space(space, is_written(space) ? kC : std::exchange(next, kA + kB - next));
    return std::move(named_);
  }

 private:
  [[nodiscard]] std::int64_t size_of(const Yaml& value) const {
    const auto look_up = [&](const std::string& name) -> const Yaml& {
      return variables_[name].exists() ? variables_[name] : instance_[name];
    };
    return whole_number(value, evaluate(value, look_up), 1, limits::kDimension);
  }

  void read_dimensions() {
    Problem& problem = named_.problem;
    const Yaml& dimensions = shape_.require("dimensions");
    if (std::ssize(dimensions.list()) > spatial::kMaxDims)
      dimensions.refuse("more dimensions than the limit of {}", spatial::kMaxDims);
    double macs = 1;
    for (const Yaml& name : dimensions.list()) {
      if (std::ranges::count(problem.names, name.word()) > 0)
        name.refuse("{} is listed twice", quote(name.text));
      macs *= real(problem.sizes[problem.dims()] = size_of(instance_.require(name.word())));
      problem.names.push_back(name.word());
    }
    if (macs > real(limits::kOpMacs))
      instance_.refuse("this problem has over the limit of 2^60 MACs");
  }

  [[nodiscard]] std::int64_t coefficient(const Yaml& name) const {
    for (const Yaml& declared : shape_["coefficients"].list()) {
      if (declared.require("name").word() != name.word()) continue;
      for (const Yaml& given : instance_.parts) {
        if (given.key == name.text || lowercase(given.key) != lowercase(name.text)) continue;
        given.refuse(
            "{} is not the coefficient {}, which Timeloop would leave as it is; spell it so, or "
            "remove it",
            quote(given.key), name.text);
      }
      return size_of(instance_[name.text].exists() ? instance_[name.text]
                                                   : declared.require("default"));
    }
    name.refuse("{} is not among the coefficients", quote(name.text));
  }

  void read_space(const Yaml& space, int operand) {
    const std::string& name = space.require("name").word();
    if (std::ranges::count(named_.tensors, name) > 0)
      space.refuse("two data_spaces are named {}", quote(name));
    named_.tensors[operand] = name;
    named_.listed.push_back(operand);
    Projection& projection = named_.problem.operands[operand];
    projection.bits = 1;  // every level has words of its own size
    for (const Yaml& terms : space.require("projection").list()) {
      Axis axis;
      for (const Yaml& term : terms.list()) {
        const std::vector<Yaml>& factors = term.list();
        if (factors.empty() || factors.size() > 2)
          term.refuse("write a term as [DIMENSION] or [DIMENSION, COEFFICIENT]");
        const int dim = named_.dim(term, factors[0].word());
        if (projection.follows(dim))
          term.refuse("archsim cannot honour a dimension twice in one projection");
        projection.dims.set(dim);
        axis.terms.push_back({dim, factors.size() == 1 ? 1 : coefficient(factors[1])});
        if (real(axis.terms.back().coefficient) * real(named_.problem.sizes[dim]) >
            real(limits::kDimension))
          term.refuse("this axis is longer than the limit of 2^40");
      }
      if (operand == kC && (axis.terms.size() != 1 || axis.terms[0].coefficient != 1))
        terms.refuse("archsim cannot honour a sum or a coefficient in a read_write projection");
      projection.add(std::move(axis));
    }
    if (projection.elements(named_.problem.sizes) > real(limits::kTensorElements))
      space.refuse("{} has over the limit of 2^50 elements", quote(name));
  }

  const Yaml& shape_;
  const Yaml& instance_;
  const Yaml& variables_;
  NamedProblem named_;
};

// Gives a dimension the first of `letters` that is not taken.
bool give_letter(Problem& problem, int dim, std::string_view letters, std::string& taken) {
  const std::size_t free = letters.find_first_not_of(taken);
  if (free == std::string_view::npos) return false;
  problem.letters[dim] = letters[free];
  taken += letters[free];
  return true;
}

// Windows first, as those can only be rows or columns.
bool find_letters(Problem& problem) {
  const auto in = [&](int operand, int dim) { return problem.operands[operand].follows(dim); };
  const auto is_plain = [](const Axis& axis) {
    return axis.terms.size() == 1 && axis.terms[0].coefficient == 1;
  };
  problem.letters.assign(problem.dims(), '-');
  std::string taken;
  for (const Axis& axis : problem.operands[kA].axes) {
    if (is_plain(axis)) continue;
    const bool is_second = taken.find_first_of("pr") != std::string::npos;
    for (const auto& [dim, coefficient] : axis.terms) {
      const std::string_view letters = in(kC, dim) ? "pq" : "rs";
      if (in(kB, dim) == in(kC, dim) ||
          !give_letter(problem, dim, letters.substr(is_second ? 1 : 0, 1), taken))
        return false;
    }
    taken += is_second ? "qs" : "pr";
  }
  // By the operands that follow it: a is 1, b 2 and c 4.
  constexpr std::array<std::string_view, 8> kLetters = {"", "", "", "c", "", "npq", "k", "g"};
  for (int dim = 0; dim < problem.dims(); ++dim) {
    if (problem.letters[dim] != '-' || problem.sizes[dim] == 1) continue;
    const int followers = (in(kA, dim) ? 1 : 0) + (in(kB, dim) ? 2 : 0) + (in(kC, dim) ? 4 : 0);
    if (!give_letter(problem, dim, kLetters.at(followers), taken)) return false;
  }
  return std::ranges::all_of(problem.operands[kB].axes, is_plain);
}

}  // namespace

int NamedProblem::dim(const Yaml& where, std::string_view name) const {
  const auto found = std::ranges::find(problem.names, name);
  if (found == problem.names.end())
    where.refuse("the problem has no dimension {}{}", quote(name), suggest(name, problem.names));
  return static_cast<int>(found - problem.names.begin());
}

spatial::OperandSet NamedProblem::operands(const Yaml& names) const {
  spatial::OperandSet set;
  for (const Yaml& name : names.list()) {
    if (name.word() == "*") return spatial::kAllOperands;
    const auto found = std::ranges::find(tensors, name.text);
    if (found == tensors.end()) {
      at_place(name.place,
               [&] { fail_unknown("data space", name.text, {tensors.begin(), tensors.end()}); });
    }
    set.set(found - tensors.begin());
  }
  return set;
}

NamedProblem read_problem(const Yaml& section, const Yaml& variables) {
  NamedProblem named = ProblemReader(section, variables).read();
  named.problem.result_bits = 1;
  named.is_conv = find_letters(named.problem);
  return named;
}

std::string conv_text(const NamedProblem& named) {
  const Problem& problem = named.problem;
  const auto size = [&](char letter) {
    const std::size_t dim = problem.letters.find(letter);
    return dim == std::string::npos ? 1 : problem.sizes[dim];
  };
  const auto step = [&](char letter) -> std::int64_t {
    for (const Axis& axis : problem.operands[kA].axes) {
      for (const auto& [dim, coefficient] : axis.terms) {
        if (problem.letters[dim] == letter) return coefficient;
      }
    }
    return 1;
  };
  const auto pixels = [&](char out, char tap) {
    return (size(out) - 1) * step(out) + (size(tap) - 1) * step(tap) + 1;
  };
  return fmt::format(
      "conv batch={} h={} w={} c={} filters={} r={} s={} groups={} stride={}:{} dilation={}:{}",
      size('n'), pixels('p', 'r'), pixels('q', 's'), size('g') * size('c'), size('g') * size('k'),
      size('r'), size('s'), size('g'), step('p'), step('q'), step('r'), step('s'));
}

}  // namespace archsim::timeloop
