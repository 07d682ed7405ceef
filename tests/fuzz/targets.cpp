#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <cstring>

#include "archsim/studies/grid.hpp"
#include "archsim/support/error.hpp"
#include "core/runner/architectures.hpp"
#include "core/simt/execution/block.hpp"
#include "core/support/embedded.hpp"
#include "frontends/cuda/linker.hpp"
#include "frontends/importers/logs/library_log.hpp"
#include "frontends/importers/logs/profiler.hpp"
#include "frontends/importers/networks/hugging_face.hpp"
#include "frontends/importers/networks/onnx/importer.hpp"
#include "frontends/importers/times_table.hpp"
#include "frontends/importers/workload_file.hpp"
#include "frontends/readers/arrivals_reader.hpp"
#include "frontends/readers/machine_reader.hpp"
#include "frontends/readers/npy_reader.hpp"
#include "frontends/readers/requests_reader.hpp"
#include "frontends/readers/table.hpp"
#include "frontends/readers/trace_reader.hpp"
#include "frontends/scalesim/problem.hpp"
#include "frontends/timeloop/study.hpp"

namespace archsim::fuzz {
namespace {

constexpr std::int64_t kMaxBytes = 1 << 20;

Names samples(const Names& names) {
  Names all;
  for (const std::string& name : names) {
    all.push_back(
        read_bytes(ARCHSIM_SOURCE_DIR "/tests/frontends/importers/samples/" + name, kMaxBytes));
  }
  return all;
}

Names texts_of(const auto& files) {
  Names all;
  for (const EmbeddedFile& file : files) all.emplace_back(file.text);
  return all;
}

// Such a trace would reach the disk and the compiler.
bool names_files(const std::string& trace) {
  const std::string lower = lowercase(trace);
  return lower.find("file") != std::string::npos && lower.find("kernel") != std::string::npos &&
         lower.find("grid") != std::string::npos;
}

// A program is read for the machine that it names, and checked, but not run.
void parse_trace(const std::string& bytes) {
  if (names_files(bytes)) fail("not tried");
  static const std::array machines = {load_machine("textbook-cpu"), load_machine("textbook-gpu"),
                                      load_machine("textbook-spatial"),
                                      load_machine("textbook-tpu")};
  const auto* named = std::ranges::find_if(machines, [&](const Machine& machine) {
    return bytes.find("arch=" + machine.architecture->name) != std::string::npos;
  });
  const Machine& machine = named != machines.end() ? *named : machines.back();
  for (const TraceOp& op : read_trace(decode_text("f", bytes), &machine, {}).ops) {
    if (const auto* kernels = std::get_if<1>(&op.work)) {
      for (const Program& program : (*kernels)->programs) machine.model->check(program);
    }
  }
}

Names trace_seeds() {
  Names seeds = texts_of(bundled_traces());
  std::erase_if(seeds, names_files);
  return seeds;
}

// With no slash and in no real folder, `extends` can reach only the presets.
void parse_machine(const std::string& bytes) {
  SourceText source = decode_text("no such folder/f.toml", bytes);
  std::ranges::replace(source.text, '\\', '_');
  if (lowercase(source.text).find("extends") != std::string::npos) {
    std::ranges::replace(source.text, '/', '_');
  }
  read_machine(source).model->check_settings();
}

Names machine_seeds() {
  Names seeds = texts_of(preset_files());
  std::erase_if(seeds,
                [](const std::string& seed) { return seed.find("extends") != std::string::npos; });
  seeds.emplace_back("extends = \"tpu-v1\"\n[array]\nrows = 8  # small\n");
  return seeds;
}

Names npy_seeds() {
  const std::string header = "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }\n";
  return {std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
          "aabbccddeeff"};
}

void parse_table(const std::string& bytes) {
  const Table table(decode_text("f", bytes),
                    [](const TableRow& row) { return is_numeric(row.cell(1)); });
  for (const TableRow& row : table.rows()) {
    for (const std::string& cell : row.cells) {
      if (is_numeric(cell)) static_cast<void>(table.real("a cell", cell));
    }
  }
}

void parse_topology(const std::string& bytes) {
  const SourceText source = decode_text("f", bytes);
  scalesim::Topology topology = read_topology(source, scalesim::Dialect::kScaleSim);
  scalesim::Config config;
  config.sparse = true;
  jobs_of(topology, config, topology.notes);
  read_topology(source, scalesim::Dialect::kPlain);
}

void parse_log(const std::string& bytes) {
  Input input("f", bytes);
  if (!logs::read_library_log(input, {})) fail("no log");
}

void parse_profile(const std::string& bytes) {
  Input input("f", bytes);
  logs::read_profiler_trace(input, {});
}

void parse_onnx(const std::string& bytes) {
  Input input("f", bytes);
  Trace trace = onnx::read_model(input, {});
  finish_import(trace, {});
}

Names onnx_seeds() {
  Names files;
  for (const char* name :
       {"cnn_dynamo", "cnn_torchscript", "transformer_opset23", "volumes_and_einsum"}) {
    files.push_back(fmt::format("../networks/exported/{}.onnx", name));
  }
  return samples(files);
}

void parse_hugging_face(const std::string& bytes) {
  Input input("f", bytes);
  const ImportOptions options{
      .batch = 2, .seq = 5, .phase = bytes.size() % 2 == 0 ? Phase::kPrefill : Phase::kDecode};
  Trace trace = read_hugging_face_config(input, options);
  finish_import(trace, options);
}

Names hugging_face_seeds() {
  const std::string sizes =
      R"("hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 4, )"
      R"("num_attention_heads": 4, "vocab_size": 100)";
  return {R"({"model_type": "llama", "torch_dtype": "float16", "head_dim": 8, )" + sizes + "}",
          R"({"text_config": {"model_type": "mixtral", "num_local_experts": 4, )"
          R"("num_experts_per_tok": 2, "num_key_value_heads": 2, "sliding_window": 3, )" +
              sizes + "}}",
          R"({"model_type": "gpt2", "n_embd": 8, "n_layer": 2, "n_head": 2, "n_inner": null, )"
          R"("n_positions": 16, "vocab_size": 50})"};
}

// With a mapping, so that nothing is searched.
Names timeloop_seeds() {
  Names files = samples({"../../timeloop/samples/arch.yaml", "../../timeloop/samples/problem.yaml",
                         "../../timeloop/samples/map.yaml"});
  return {join(files, "")};
}

// What is read also runs for a while, as a kernel must touch only its own arrays.
void parse_ptx(const std::string& bytes) {
  simt::DeviceMemory memory;
  simt::Launch launch{.grid = {}, .block = {{40, 1, 1}}, .dynamic_shared_bytes = 256};
  launch.code = cuda::LinkedModule({"f", bytes}, [&](const simt::ArraySpec& variable) {
                  if (variable.bytes() > 1 << 20) fail("too large to fuzz");
                  return memory.add(variable);
                }).kernel("");
  for (const simt::Slot& slot : launch.code->parameters) {
    if (slot.bytes > 8) return;
    const std::uint64_t value = slot.bytes == 8 ? memory.add({.name = "a", .count = 8192}) : 8;
    launch.parameters.resize(slot.offset + slot.bytes);
    std::memcpy(&launch.parameters[slot.offset], &value, slot.bytes);
  }
  try {
    launch.check();
    memory.set_parameters(launch.parameters);
    simt::Unobserved nobody;
    std::string printed;
    simt::Block block(launch, memory, nobody, printed);
    block.start(0, true);
    for (int turn = 0; turn < 50 && !block.is_done(); ++turn) block.take_turns();
  } catch (const InputError&) {
    return;  // it was read all the same
  }
}

void parse_workload(const std::string& bytes) {
  Input input("f", bytes);
  read_workload(input, {});
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> table = {
      {"trace", parse_trace, trace_seeds},
      {"machine", parse_machine, machine_seeds},
      {"npy", [](const std::string& bytes) { parse_npy("f", bytes); }, npy_seeds},
      {"table", parse_table,
       [] { return Names{"sep=;\n\"a \"\"b\"\"\";1.234,5\n# c\n", "m\t1,024.5\r\n"}; }},
      {"times", [](const std::string& bytes) { read_measured_times(decode_text("f", bytes)); },
       [] {
         return Names{
             "name,dtype,batch,m,n,k,trans_a,trans_b,beta,time_us\nfc,fp16,2,8,16,32,0,T,0.5,1.5\n",
             "Runs\nM;N;K;Time (ms)\n1;2;3;0,5\n"};
       }},
      {"arrivals", [](const std::string& bytes) { read_arrivals(decode_text("f", bytes)); },
       [] { return Names{"Load test\narrival_ms;size\n0,5;1\n2;1\n", "3\n1e-3\n"}; }},
      {"requests", [](const std::string& bytes) { read_requests(decode_text("f", bytes)); },
       [] {
         return Names{"TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.5,30,4\n",
                      R"([{"timestamp": 0, "usage": {"input_length": 3, "output_length": 4}}])"};
       }},
      {"vary", [](const std::string& bytes) { parse_axis(bytes); },
       [] { return Names{"a/b=1/2,ws,1..4", "n=8..64:x2,0.5..1:0.25"}; }},
      {"topology", parse_topology, [] { return samples({"conv.csv", "gemm.csv"}); }},
      {"scalesim_config",
       [](const std::string& bytes) { scalesim::read_config(decode_text("f", bytes)); },
       [] { return samples({"small.cfg"}); }},
      {"library_log", parse_log,
       [] {
         return samples(
             {"cuda.log", "rocm.log", "onednn_mkl.log", "mkl_blas.log", "pytorch_forward.log"});
       }},
      {"profiler", parse_profile,
       [] { return samples({"pytorch_forward.json", "device_events.json"}); }},
      {"timeloop", [](const std::string& bytes) { timeloop::run_study({decode_text("f", bytes)}); },
       timeloop_seeds},
      {"ptx", parse_ptx, [] { return samples({"../../cuda/samples/collatz.ptx"}); }},
      {"onnx", parse_onnx, onnx_seeds},
      {"hugging_face", parse_hugging_face, hugging_face_seeds},
      // Telling the formats apart, and gzip.
      {"workload", parse_workload,
       [] {
         return samples({"conv.csv", "rocm.log", "device_events.json", "pytorch_training.log.gz"});
       }},
  };
  return table;
}

bool accepts(const Target& target, const std::string& bytes) {
  try {
    target.parse(bytes);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

}  // namespace archsim::fuzz
