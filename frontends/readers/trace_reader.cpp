#include "frontends/readers/trace_reader.hpp"

#include <algorithm>
#include <set>

#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "core/graph/passes/operands.hpp"
#include "frontends/readers/handover.hpp"
#include "frontends/readers/hints_reader.hpp"
#include "frontends/readers/kernel_reader.hpp"
#include "frontends/readers/op_reader.hpp"
#include "frontends/readers/program_reader.hpp"

namespace archsim {
namespace {

Names notes_in(std::string_view text) {
  Names notes;
  while (text.starts_with('#') || text.starts_with("archsim-trace")) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.starts_with(kNoteMark)) notes.push_back(printable(line.substr(kNoteMark.size())));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return notes;
}

[[noreturn]] void refuse_operand(std::string_view key, const OperandSpecs& operands) {
  Names keys;
  for (const OperandSpec& operand : operands) {
    if (operand.elements > 0) keys.emplace_back(operand.key);
  }
  fail("this op has no operand {}; it has {}", key, join(keys, ", "));
}

class TraceReader {
 public:
  TraceReader(const SourceText& source, const Machine* machine, const TraceOverrides& overrides)
      : machine_(machine),
        overrides_(overrides),
        dtype_(overrides.dtype),
        lexer_(source.text),
        variables_(overrides.definitions),
        kernels_(source.name, variables_, overrides) {
    trace_.file = source.name;
    trace_.notes = notes_in(source.text);
    trace_.ops.reserve(
        std::min<std::int64_t>(limits::kOps, std::ranges::count(source.text, '\n') + 1));
  }

  Trace read() {
    try {
      while (const std::optional<Sentence> sentence = lexer_.next()) read(*sentence);
    } catch (InputError& error) {
      error.locate({trace_.file, lexer_.line()});
      throw;
    }
    at_place({trace_.file}, [&] {
      if (!repeats_.empty()) fail_at(repeats_.back().line, "this repeat has no closing '}}'");
      if (trace_.ops.empty() && overrides_.only_kernel.empty()) {
        fail_at(std::max(1, lexer_.line()),
                "the trace has no ops; add one, such as: gemm m=64 n=64 k=64");
      }
      refuse_empty_step();
      variables_.check_all_used();
    });
    return std::move(trace_);
  }

 private:
  struct Repeat {
    std::int64_t total;  // with those around it
    int line;
    std::int64_t times;
    std::size_t first_op;
  };

  void read(const Sentence& sentence) {
    const std::string& keyword = sentence.keyword;
    const OpReader* op_reader = find_op_reader(keyword);
    if (op_reader == nullptr && keyword != "let") follows_op_ = false;
    if (op_reader != nullptr) {
      add_op(sentence, *op_reader);
    } else if (keyword == "program") {
      add_program(sentence);
    } else if (overrides_.is_sealed && (keyword == "array" || keyword == "kernel")) {
      fail("this trace may have no {}", keyword);
    } else if (keyword == "array") {
      kernels_.read_array(sentence);
    } else if (keyword == "kernel") {
      add_kernel(sentence);
    } else if (keyword == "let") {
      variables_.let(sentence);
    } else if (keyword == "repeat") {
      open_repeat(sentence);
    } else if (keyword == "step") {
      open_step(sentence);
    } else if (keyword == "}" && !repeats_.empty()) {
      close_repeat();
    } else if (keyword == "}" || keyword == "{") {
      fail("this '{}' belongs to no repeat or program", keyword);
    } else if (keyword == "archsim-trace") {
      check_version(sentence);
    } else if (std::ranges::count(transfer_kind_names(), keyword) > 0) {
      add(sentence, keyword, transfer(sentence));
    } else {
      Names known = op_names();
      known.insert(known.end(),
                   {"repeat", "let", "program", "array", "kernel", "step", "archsim-trace"});
      known.insert(known.end(), transfer_kind_names().begin(), transfer_kind_names().end());
      fail_unknown("statement", keyword, known);
    }
  }

  static void check_version(const Sentence& sentence) {
    sentence.allow({}, 1);
    if (sentence.words != Names{std::to_string(kTraceVersion)}) {
      fail("this archsim reads only trace format version {0}; write archsim-trace {0}",
           kTraceVersion);
    }
  }

  [[nodiscard]] std::int64_t count() const { return repeats_.empty() ? 1 : repeats_.back().total; }

  void open_repeat(const Sentence& sentence) {
    sentence.allow({}, 1);
    if (sentence.words.empty()) fail("repeat needs a count, as in: repeat 12 {{");
    const std::int64_t times =
        variables_.integer("a repeat count", sentence.words[0], 1, limits::kRepeats);
    if (times > limits::kRepeats / count()) {
      fail("these nested repeats multiply to more than the limit of {}", limits::kRepeats);
    }
    if (std::ssize(repeats_) == limits::kRepeatDepth) {
      fail("repeats nest deeper than the limit of {}", limits::kRepeatDepth);
    }
    lexer_.expect_open(sentence);
    repeats_.push_back({times * count(), sentence.line, times, trace_.ops.size()});
  }

  // A kernel's values carry over to the next, so a repeat that has one is written out.
  void close_repeat() {
    constexpr std::int64_t kMaxWrittenOut = 10'000;
    const Repeat own = repeats_.back();
    repeats_.pop_back();
    const std::span body = std::span(trace_.ops).subspan(own.first_op);
    if (std::ranges::none_of(body, &TraceOp::launch)) return;
    if (own.times > (kMaxWrittenOut - static_cast<std::int64_t>(own.first_op)) / std::ssize(body))
      fail_at(own.line, "with this repeat, a trace of kernels has more ops than the limit of {}",
              kMaxWrittenOut);
    for (TraceOp& op : body) op.count /= own.times;
    for (std::size_t at = 0, more = body.size() * (own.times - 1); at < more; ++at) {
      TraceOp again = trace_.ops[own.first_op + at];
      if (again.launch() != nullptr) again.work = simt::as_work(*again.launch());
      trace_.ops.push_back(std::move(again));
    }
  }

  void add_kernel(const Sentence& sentence) {
    if (machine_ == nullptr) fail("a kernel needs a GPU; run it with --trace");
    if (dtype_) fail("--dtype cannot change a kernel");
    if (!trace_.steps.empty()) fail("a kernel cannot be in a step");
    const std::string* name = sentence.find(sentence.find("name") != nullptr ? "name" : "entry");
    if (!overrides_.only_kernel.empty() && name != nullptr &&
        variables_.word(*name) != overrides_.only_kernel)
      return;
    add(sentence, "kernel", kernels_.read_kernel(sentence));
    TraceOp& op = trace_.ops.back();
    if (sentence.find("name") == nullptr) op.name = op.launch()->code->name;
  }

  void refuse_empty_step() const {
    if (!trace_.steps.empty() && trace_.steps.back().first_op == trace_.ops.size())
      fail_at(step_line_, "this step has no ops");
  }

  void open_step(const Sentence& sentence) {
    sentence.allow({"tokens", "count"});
    refuse_empty_step();
    if (!repeats_.empty()) fail("a step cannot be in a repeat; give it a count");
    const TraceStep step{trace_.ops.size(),
                         variables_.integer(sentence, "tokens", 1, limits::kDimension, 1),
                         variables_.integer(sentence, "count", 1, limits::kRepeats, 1)};
    if (trace_.steps.empty() && (step.first_op > 0 || step.count > 1))
      fail("the first step is the prefill: it comes before every op, and has no count");
    trace_.steps.push_back(step);
    step_line_ = sentence.line;
  }

  Transfer transfer(const Sentence& sentence) {
    Transfer transfer{
        static_cast<TransferKind>(choose("transfer", sentence.keyword, transfer_kind_names()))};
    const bool copies = transfer.kind == TransferKind::kCopy;
    sentence.allow({"name", "bytes", copies ? "dir" : "among", "overlap"});
    transfer.bytes = variables_.integer(sentence, "bytes", 1, kMaxTransferBytes);
    if (copies) {
      transfer.direction = static_cast<Direction>(
          choose("direction", variables_.word(sentence.require("dir")), direction_names()));
    } else if (const std::string* among = sentence.find("among")) {
      transfer.among = static_cast<Among>(choose("group", variables_.word(*among), among_names()));
    }
    if (variables_.flag(sentence, "overlap")) transfer.end = Transfer::End::kUnawaited;
    return transfer;
  }

  // Like ops hold one copy of their sizes, as a trace may have a million of them.
  OpShape shared(OpShape shape) {
    constexpr std::size_t kMaxShapes = 1024;
    if (shapes_.size() == kMaxShapes) shapes_.clear();
    return *shapes_.insert(std::move(shape)).first;
  }

  void add_op(const Sentence& sentence, const OpReader& reader) {
    sentence.allow(reader.keys);
    Op op{shared(reader.read(sentence, variables_))};
    if (const std::string* type = sentence.find(op.shape.traits().b_dtype_key)) {
      op.b_dtype = parse_op_type(variables_.word(*type));
    }
    if (const std::string* type = sentence.find("dtype")) {
      op.dtype = parse_op_type(variables_.word(*type));
    }
    if (const std::string* type = sentence.find("out_dtype")) {
      op.out_dtype = parse_storage_type(variables_.word(*type));
    }
    if (const std::string* ratio = sentence.find("sparsity")) {
      op.sparsity = parse_sparsity(variables_.word(*ratio));
    }
    op.b_group = variables_.integer(sentence, "b_group", 0, limits::kDimension, 0);
    op.hints = SharedHints(read_hints(sentence, variables_));
    check_types(op);
    if (dtype_) op.dtype = dtype_;
    work_ += checked_work(op) * count();
    if (work_ > limits::trace_work()) {
      fail("with this op the trace passes the limit of 10^24 MACs and vector elements");
    }
    Wiring wiring = read_wiring(sentence, reader, op);
    add(sentence, reader.stem(op.shape), op);
    trace_.ops.back().wiring = std::move(wiring);
    follows_op_ = true;
  }

  // [KIND:]NAME, perhaps followed by the whole tensor's elements in brackets.
  NamedTensor tensor(const Sentence& sentence, std::string_view key) {
    const std::string* field = sentence.find(key);
    if (field == nullptr) return {};
    const std::string_view text = *field;
    const std::size_t bracket = text.ends_with(']') ? text.find('[') : std::string_view::npos;
    NamedTensor tensor = parse_tensor_id(variables_.word(text.substr(0, bracket)));
    if (bracket != std::string_view::npos) {
      tensor.elements =
          variables_.integer("a tensor's size", text.substr(bracket + 1, text.size() - bracket - 2),
                             1, limits::kTensorElements);
    }
    return tensor;
  }

  Routing read_routing(const Sentence& sentence) {
    const std::int64_t experts =
        variables_.integer(sentence, "experts", 1, Routing::kMaxExperts, 0);
    if (experts == 0) {
      if (sentence.find("top_k") != nullptr) fail("top_k needs experts, as in experts=8 top_k=2");
      return {};
    }
    return {static_cast<std::int32_t>(experts),
            static_cast<std::int32_t>(variables_.integer(sentence, "top_k", 1, experts, 1))};
  }

  Wiring read_wiring(const Sentence& sentence, const OpReader& reader, const Op& op) {
    Wiring wiring{.routing = read_routing(sentence)};
    OperandSpecs operands;
    for (const std::string& key : reader.operands) {
      NamedTensor named = tensor(sentence, key);
      if (!named.is_named()) continue;
      if (operands.empty()) operands = op.shape.operands();
      const auto operand = std::ranges::find(operands, key, &OperandSpec::key);
      if (operand == operands.end() || operand->elements == 0) refuse_operand(key, operands);
      wiring.tensors.resize(operands.size());
      wiring.tensors[operand - operands.begin()] = std::move(named);
    }
    wiring.fuse = variables_.flag(sentence, "fuse");
    if (!wiring.fuse) return wiring;
    if (!follows_op_) fail("fuse=1 needs a gemm or a conv just before it, in the same repeat");
    const TraceOp& before = trace_.ops.back();
    const std::string obstacle =
        obstacle_to_fusing(std::get<Op>(before.work), before.wiring, op, wiring);
    if (!obstacle.empty()) fail("this op cannot have fuse=1: {}", obstacle);
    return wiring;
  }

  void add_program(const Sentence& sentence) {
    if (machine_ == nullptr) fail("a program is one machine's own; run it with --trace");
    auto kernels =
        std::make_shared<const Kernels>(read_program(sentence, lexer_, variables_, *machine_));
    const DType type = kernels->programs.back().dtype;
    if (dtype_ && machine_->model->type_for({{}, dtype_}) != type) {
      fail_at(sentence.line,
              "--dtype cannot change a program, and this one computes in {}; lower the op again",
              name_of(type));
    }
    for (const Program& program : kernels->programs) check_handover(program, last_op());
    add(sentence, "program", std::move(kernels));
  }

  // The op just before, in the same repeat; null if there is none.
  [[nodiscard]] const TraceOp* last_op() const {
    const std::size_t first = repeats_.empty() ? 0 : repeats_.back().first_op;
    return trace_.ops.size() > first ? &trace_.ops.back() : nullptr;
  }

  void add(const Sentence& sentence, std::string_view kind, decltype(TraceOp::work) work) {
    if (std::ssize(trace_.ops) == limits::kOps) {
      fail("more ops than the limit of {}; use repeat", limits::kOps);
    }
    const std::string* name = sentence.find("name");
    trace_.ops.push_back(
        {name != nullptr ? *name : fmt::format("{}{}", kind, trace_.ops.size() + 1), count(),
         sentence.line, std::move(work)});
  }

  const Machine* machine_;
  const TraceOverrides& overrides_;
  std::optional<DType> dtype_;
  Lexer lexer_;
  Variables variables_;
  KernelReader kernels_;
  std::vector<Repeat> repeats_;
  std::set<OpShape> shapes_;
  bool follows_op_ = false;  // no brace or program has come since the last portable op
  int step_line_ = 0;
  Count work_;
  Trace trace_;
};

}  // namespace

Trace read_trace(const SourceText& source, const Machine* machine,
                 const TraceOverrides& overrides) {
  return TraceReader(source, machine, overrides).read();
}

}  // namespace archsim
