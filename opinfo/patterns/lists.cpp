#include "assay/opinfo/patterns/lists.h"

#include <algorithm>
#include <utility>

#include "assay/opinfo/fill.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {
namespace {

/// The drawn shape for some members; between them, small ones of other ranks and empty ones.
std::vector<Shape> member_shapes(Draw& draw) {
  const Shape main = draw.shape();
  std::vector<Shape> shapes(draw.list_length(), main);
  if (shapes.size() < 2) {
    return shapes;
  }
  Random& random = draw.random();
  const bool too_large = count_of(main) * std::ssize(shapes) > 4096;
  const std::size_t mix = draw.choose("member shapes", 3);
  // Layouts are chosen to suit the last member, so a plan that tries each once needs it there.
  const bool last = random.coin() || draw.plan().cover == Cover::singles;
  const std::int64_t kept = last ? std::ssize(shapes) - 1 : random.below(shapes.size());
  for (std::int64_t i = 0; i < std::ssize(shapes); ++i) {
    if (i != kept && mix == 2 && random.coin()) {
      shapes[i] = random.coin() ? Shape{0} : Shape{2, 0};
    } else if (i != kept && (too_large || (mix > 0 && random.below(4) > 0))) {
      shapes[i] = random.among(std::vector<Shape>{{}, {1}, {3}, {2, 3}, {9}, {2, 1, 2}});
    }
  }
  return shapes;
}

/// The shapes of a list that goes with the first, or as many of them for a list of numbers.
std::vector<Shape> companion_shapes(Draw& draw, const Parameter& list, std::vector<Shape> shapes) {
  if (draw.flaw(list.name + " differs in length")) {
    const bool shorter = shapes.size() > 1 && draw.maybe("shorter");
    shapes.resize(shorter ? shapes.size() - 1 : shapes.size() + 1);
  }
  if (list.type.base != BaseType::tensor || !list.type.list || shapes.empty() ||
      shapes.back().empty()) {
    return shapes;
  }
  if (draw.flaw("members differ in shape")) {
    shapes.back().back() += 1;
  } else if (draw.random().below(8) == 0 && draw.plan().cover != Cover::singles) {
    // Multi-tensor kernels take equal shapes for granted, so a member that broadcasts needs a test.
    Shape& last = shapes.back();
    last[draw.random().below(last.size())] = 1;
  }
  return shapes;
}

/// A vector with a number for each member, which stands for a list of Scalars.
bool is_packed(const Parameter& parameter) {
  return parameter.name == "scalars" && !parameter.type.list;
}

void draw_companion(Draw& draw, const Parameter& parameter, const std::vector<Shape>& shapes) {
  const std::string& name = parameter.name;
  const bool tensor = parameter.type.base == BaseType::tensor;
  if (is_packed(parameter)) {
    const std::int64_t length = std::ssize(companion_shapes(draw, parameter, shapes));
    draw.tensor(name, draw.flaw("scalars is no vector") ? Shape{length, 1} : Shape{length});
  } else if (parameter.type.list && tensor) {
    draw.tensor_list(name, companion_shapes(draw, parameter, shapes));
  } else if (parameter.type.list) {
    draw.scalar_list(name, companion_shapes(draw, parameter, shapes).size());
  } else if (tensor) {
    draw.tensor(name, draw.flaw("other has dimensions") ? Shape{1} : Shape{});
  } else {
    draw.operand(name, {});
  }
}

const Parameter& first_list(const Schema& schema) {
  return *std::ranges::find_if(schema.parameters,
                               [](const Parameter& parameter) { return parameter.type.list; });
}

/// An argument of the foreach call: an operand for each member, one for all, or an option.
struct Column {
  std::size_t place;  ///< Among the per-tensor overload's parameters.
  std::vector<Operand> operands;
  Argument option;

  const Operand& of(std::size_t member) const {
    return operands[std::min(member, operands.size() - 1)];
  }
};

std::vector<Operand> unpacked(const Operand& vector, std::size_t length) {
  require(vector.rank() == 1, "the tensor of scalars is not a vector");
  require(std::cmp_equal(vector.count(), length), "the lists differ in length");
  std::vector<Operand> numbers;
  numbers.reserve(vector.count());
  for (std::int64_t i = 0; i < vector.count(); ++i) {
    numbers.push_back({select(vector, {{}, {}, i}), {}, true});
  }
  return numbers;
}

Column column_of(const Arguments& arguments, const Parameter& parameter, std::size_t length) {
  const std::string& name = parameter.name;
  Column column{};
  if (parameter.type.list || is_packed(parameter)) {
    column.operands =
        parameter.type.list ? arguments.operands(name) : unpacked(arguments.tensor(name), length);
    require(column.operands.size() == length, "the lists differ in length");
  } else if (parameter.type.base == BaseType::tensor) {
    column.operands = {arguments.tensor(name)};
    require(column.operands[0].rank() == 0, "the tensor operand is not 0-dim");
  } else if (const std::optional number = arguments.get<Scalar>(name)) {
    column.option = *number;
  } else if (const std::optional dtype = arguments.get<Dtype>(name)) {
    column.option = *dtype;
  } else if (const std::optional token = arguments.get<Token>(name)) {
    column.option = *token;
  }
  return column;
}

/// An oracle may have rules of its own for the in-place form.
const Schema& member_schema(const Schema& foreach, std::string_view overload) {
  const Schema& functional = *find_schema(overload);
  std::string name(overload);
  name.insert(name.begin() + std::ssize(functional.operator_name()), '_');
  const Schema* const in_place = foreach.form == Form::inplace ? find_schema(name) : nullptr;
  return in_place != nullptr ? *in_place : functional;
}

Expected expect_member(Call& call, const std::vector<Column>& columns, std::size_t member) {
  std::vector<Operand> tensors;
  tensors.reserve(columns.size());
  for (const Column& column : columns) {
    Argument& argument = call.arguments[column.place];
    if (column.operands.empty()) {
      argument = column.option;
    } else if (const Operand& operand = column.of(member); operand.is_number) {
      const Number number = operand.at(0);
      argument = to_scalar(number.dtype, {number.re, number.im});
    } else {
      // An oracle learns all about a tensor from its Operand, so the spec only holds its place.
      argument = TensorSpec();
      tensors.push_back(operand);
    }
  }
  return opinfo_of(*call.schema).oracle(Arguments(call, tensors));
}

}  // namespace

void draw_lists(Draw& draw) {
  const std::vector<Shape> shapes = member_shapes(draw);
  const Parameter& first = first_list(draw.schema());
  draw.tensor_list(first.name, shapes);
  if (first.type.written && !shapes.empty() && count_of(shapes.back()) > 1 &&
      draw.flaw("expanded target")) {
    revise_members(draw, first.name, [&](TensorSpec& member, std::size_t i) {
      if (i + 1 == shapes.size()) {
        member.geometry = lay_out(Layout::expanded, shapes[i], draw.random().next());
      }
    });
  }
  for (const Parameter& parameter : draw.schema().parameters) {
    if (&parameter != &first && !parameter.is_out() && !parameter.default_value) {
      draw_companion(draw, parameter, shapes);
    }
  }
}

void revise_members(Draw& draw, std::string_view name,
                    const std::function<void(TensorSpec&, std::size_t)>& revise) {
  const auto* const drawn =
      draw.takes(name) ? std::get_if<std::vector<TensorSpec>>(&draw.argument(name)) : nullptr;
  if (drawn == nullptr) {
    return;
  }
  std::vector<TensorSpec> members = *drawn;
  for (std::size_t i = 0; i < members.size(); ++i) {
    revise(members[i], i);
  }
  draw.set(name, std::move(members));
}

Expected expect_each(const Arguments& arguments, std::string_view overload) {
  const Schema& schema = arguments.schema();
  const std::size_t length = arguments.operands(first_list(schema).name).size();
  require(length > 0, "the list is empty");
  Call call = Call::with_defaults(member_schema(schema, overload));
  Expected all;
  std::vector<Column> columns;
  for (const Parameter& parameter : schema.parameters) {
    if (!parameter.is_out()) {
      const std::size_t place = call.schema->index_of(parameter.name).value_or(columns.size());
      columns.emplace_back(column_of(arguments, parameter, length)).place = place;
      // PyTorch wants these contiguous and on the host, whatever device the lists are on.
      all.may_refuse |= is_packed(parameter);
    }
  }
  std::vector<std::function<Real()>> cancelling;
  all.results.reserve(length);
  for (std::size_t member = 0; member < length; ++member) {
    Expected one = expect_member(call, columns, member);
    all.results.push_back(std::move(one.results.front()));
    all.may_refuse |= one.may_refuse;
    all.stepwise |= one.stepwise;
    if (one.cancelling) {
      cancelling.push_back(std::move(one.cancelling));
    }
  }
  if (!cancelling.empty()) {
    all.cancelling = [cancelling = std::move(cancelling)] {
      Real largest = 0;
      for (const std::function<Real()>& size : cancelling) {
        largest = std::max(largest, size());
      }
      return largest;
    };
  }
  return all;
}

}  // namespace assay::opinfo
