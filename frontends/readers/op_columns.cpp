#include "frontends/readers/op_columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "archsim/ops/gemm.hpp"
#include "archsim/ops/limits.hpp"
#include "archsim/support/error.hpp"
#include "archsim/support/words.hpp"
#include "frontends/readers/has_part.hpp"
#include "frontends/readers/marked_number.hpp"
#include "frontends/readers/time_unit.hpp"
#include "frontends/readers/type_names.hpp"

namespace archsim {
namespace {

// The first of each is its name here. They are as column_key gives them.
constexpr auto kOpHeadings = std::to_array<std::string_view>({
    "dtype precision prec datatype inputtype inputdtype indtype adtype atype",
    "bdtype btype weighttype weightdtype wdtype",
    "bgroup groupsize",
    "outdtype outtype outputtype outputdtype cdtype ctype",
    "computetype mathmode",
    "transa transposea ta",
    "transb transposeb tb",
    "beta",
});

DType type_in_cell(std::string_view cell) {
  const std::optional<DType> type = type_named(cell);
  return type ? *type : parse_storage_type(cell);  // which says what the choices are
}

// BLAS writes T and N.
bool is_set(const Table& table, std::string_view key, std::string_view cell) {
  if (is_numeric(cell)) return table.real(key, cell) != 0;
  const std::string text = lowercase(cell);
  return text == "t" || (!text.empty() && text != "n" && parse_flag(key, text));
}

bool is_result_or_label(std::string_view heading) {
  const std::string key = column_key(heading);
  return key.empty() || seconds_per_last_word(heading) != 0 ||
         is_among(key,
                  "id no nr number stage block step idx index row line run trial rep seed rank "
                  "device gpu eh ew e2 ops "
                  "alpha lda ldb ldc ldd stridea strideb stridec strided weights size") ||
         has_part(
             key,
             "mac flop tops gops param cycle time latency byte gbs bandwidth memory footprint "
             "area energy power watt temp clock freq hz util efficien intensity percent speedup "
             "throughput perf error std iter warmup thread tile algo solution kernelname name "
             "note comment remark label date version total ofmap output");
}

}  // namespace

bool OpColumns::claim(std::string_view heading, std::size_t place) {
  const std::string key = column_key(heading);
  const auto spellings =
      std::ranges::find_if(kOpHeadings, [&](std::string_view each) { return is_among(key, each); });
  if (spellings == kOpHeadings.end()) return false;
  const auto [earlier, is_new] = places_.emplace(split(*spellings, ' ')[0], place);
  if (!is_new) {
    fail("columns {} and {} give the same thing; keep one", earlier->second + 1, place + 1);
  }
  return true;
}

bool OpColumns::has(std::size_t place) const {
  return std::ranges::any_of(places_, [&](const auto& column) { return column.second == place; });
}

void OpColumns::read(const Table& table, const TableRow& row, Op& op) const {
  const auto cell = [&](std::string_view key) {
    const auto place = places_.find(key);
    return place == places_.end() ? "" : row.cell(place->second);
  };
  if (Gemm* gemm = op.shape.edit<Gemm>()) {
    gemm->trans_a = is_set(table, "trans_a", cell("transa"));
    gemm->trans_b = is_set(table, "trans_b", cell("transb"));
    gemm->beta = is_set(table, "beta", cell("beta"));
  }
  for (const auto& [key, type] :
       {std::pair{"dtype", &op.dtype}, std::pair{"bdtype", &op.b_dtype}}) {
    if (!cell(key).empty()) *type = parse_op_type(name_of(type_in_cell(cell(key))));
  }
  if (!cell("outdtype").empty()) op.out_dtype = type_in_cell(cell("outdtype"));
  if (op.dtype == DType::kFp32) op.dtype = rounded_type(cell("computetype")).value_or(DType::kFp32);
  if (!cell("bgroup").empty()) {
    op.b_group = table.integer("b_group", cell("bgroup"), 0, limits::kDimension);
  }
  if (op.b_group == 0 && cell("bdtype") == cell("dtype")) op.b_dtype.reset();
}

bool may_change_work(std::string_view heading, std::string_view cell) {
  if (cell.empty()) return false;
  const std::string text = column_key(cell);
  if (is_among(column_key(heading), "type kind op optype operator operation layertype")) {
    return !is_among(
        text, "conv conv2d convolution pw pointwise gemm gemv matmul mm bmm linear fc dense");
  }
  if (is_result_or_label(heading)) return false;
  if (!is_numeric(cell)) {
    // As in "yes" or "x12".
    return is_among(text, "true yes y") ||
           (text.find_first_not_of("0123456789x") == std::string::npos &&
            std::ranges::any_of(text, is_digit));
  }
  const std::string number =
      read_with_mark(cell, '.').value_or(read_with_mark(cell, ',').value_or(""));
  const double value = parse_real(heading, number);
  return value != 0 && value == std::floor(value);
}

}  // namespace archsim
