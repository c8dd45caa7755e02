#include "assay/conformance/report/python_lowering.h"

#include <fmt/format.h>

#include "assay/conformance/report/python_text.h"
#include "assay/platform/names.h"

namespace assay::conformance::python {
namespace {

constexpr std::string_view compiling = R"(def lowered(op):
    torch._dynamo.reset()
    return torch.compile(lambda *a, **k: op(*a, **k), backend={}, fullgraph=True, dynamic=False)


)";

constexpr std::string_view exporting = R"(def lowered(op, delegate={}):
    from pkgutil import resolve_name
    from executorch import exir
    from executorch.runtime import Runtime
    from torch.utils._pytree import tree_leaves, tree_map_only

    if delegate == "xnnpack":
        delegate = "executorch.backends.xnnpack.partition.xnnpack_partitioner:XnnpackPartitioner"

    def run(*args, **kwargs):
        class Call(torch.nn.Module):
            def forward(self, *tensors):
                given = iter(tensors)
                a, k = tree_map_only(torch.Tensor, lambda _: next(given), (args, kwargs))
                return op(*a, **k)

        inputs = tuple(filter(torch.is_tensor, tree_leaves((args, kwargs))))
        program = exir.to_edge_transform_and_lower(
            torch.export.export(Call(), inputs),
            partitioner=[resolve_name(delegate)()] if delegate else None,
            compile_config=exir.EdgeCompileConfig(_check_ir_validity=False),
        ).to_executorch()
        results = Runtime.get().load_program(program.buffer).load_method("forward").execute(inputs)
        return results[0] if [str(it.type) for it in op._schema.returns] == ["Tensor"] else results

    return run


)";

/// The operator is the first thing that a statement calls, so no text of an argument is touched.
std::string with_lowered_call(std::string_view line) {
  const std::size_t start = line.find("torch.ops.aten.");
  const std::size_t open = line.find('(');
  if (start > open || open == line.npos || line.find_first_of("\"'#") < start) {
    return std::string(line);
  }
  return fmt::format("{}lowered({}){}", line.substr(0, start), line.substr(start, open - start),
                     line.substr(open));
}

}  // namespace

std::string lowered(const std::string& statements, const BackendSpec& backend) {
  const std::optional<std::string> compiler = backend.option("compile");
  std::string text;
  if (backend.name == "executorch") {
    text = fmt::format(exporting, string_literal(backend.option("delegate").value_or("")));
  } else if (backend.is_torch() && compiler) {
    text = fmt::format(compiling, string_literal(*compiler));
  } else {
    return statements;
  }
  for (const std::string_view line : split(statements, '\n')) {
    text += with_lowered_call(line) + "\n";
  }
  return text;
}

}  // namespace assay::conformance::python
