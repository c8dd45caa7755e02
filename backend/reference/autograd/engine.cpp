#include "assay/reference/autograd/engine.h"

#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "assay/reference/autograd/adjoints.h"
#include "assay/reference/autograd/node.h"
#include "assay/reference/kernels/copy.h"
#include "assay/reference/operators.h"

namespace assay::reference {
namespace {

/// Guards what leaves have accumulated.
constinit std::mutex leaf_mutex;

Tensor fit(Tensor gradient, const Node& node) {
  if (!same(gradient.sizes(), node.sizes)) {
    gradient = sum_to_size(gradient, node.sizes);
  }
  if (gradient.dtype() != node.dtype || gradient.device() != node.device) {
    gradient = _to_copy(gradient, node.dtype, std::nullopt, node.device);
  }
  return gradient;
}

/// One backward pass. Taking the newest node first means that all of a node's gradients have
/// arrived by the time its turn comes, with no counting of dependencies and no state in the graph.
class Pass {
 public:
  void send(Node& node, Tensor gradient) {
    pending_.push_back({&node, fit(std::move(gradient), node)});
    std::push_heap(pending_.begin(), pending_.end());
  }

  /// Shows each node's gradient to `visit`, and follows the rules whose input is `wanted`.
  template <class Wanted, class Visit>
  void run(const Wanted& wanted, const Visit& visit) {
    while (!pending_.empty()) {
      Node& node = *pending_.front().node;
      Tensor gradient = pop();
      while (!pending_.empty() && pending_.front().node == &node) {
        gradient = add(gradient, pop());
      }
      for (const std::unique_ptr<Rule>& rule : node.rules) {
        if (wanted(rule->input())) {
          send(rule->input(), rule->apply(gradient, node));
        }
      }
      visit(node, std::move(gradient));
    }
  }

 private:
  struct Pending {
    Node* node;
    Tensor gradient;
    bool operator<(const Pending& other) const { return node->sequence < other.node->sequence; }
  };

  Tensor pop() {
    std::pop_heap(pending_.begin(), pending_.end());
    Tensor gradient = std::move(pending_.back().gradient);
    pending_.pop_back();
    return gradient;
  }

  std::vector<Pending, pool::Allocator<Pending>> pending_;
};

void accumulate(Node& leaf, Tensor gradient) {
  const std::scoped_lock lock(leaf_mutex);
  if (leaf.accumulated.defined()) {
    // Not in place, because another thread may be reading what grad_of gave it.
    leaf.accumulated = add(leaf.accumulated, gradient);
  } else if (gradient.impl().is_unique() && gradient.storage().is_unique() &&
             gradient.is_contiguous()) {
    leaf.accumulated = std::move(gradient);
  } else {
    leaf.accumulated = copy_as(gradient, leaf.dtype, leaf.device);
  }
}

Ref<History> required_history(const Tensor& tensor, const char* role) {
  Ref<History> history = history_of(tensor);
  if (!history) {
    refuse("{} {} does not require a gradient", role, text(tensor));
  }
  return history;
}

Node& leaf_node(const Tensor& leaf) {
  const Ref<History> history = required_history(leaf, "the tensor");
  if (!as_node(*history).is_leaf) {
    refuse("the tensor {} is no leaf, so it keeps no gradient", text(leaf));
  }
  return as_node(*history);
}

/// The nodes under `roots` that are one of `targets` or were computed from one.
std::unordered_set<const Node*> nodes_between(std::vector<const Node*> roots,
                                              std::unordered_set<const Node*> targets) {
  std::vector<const Node*> reached = std::move(roots);
  std::unordered_set<const Node*> seen(reached.begin(), reached.end());
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const std::unique_ptr<Rule>& rule : reached[next]->rules) {
      if (seen.insert(&rule->input()).second) {
        reached.push_back(&rule->input());
      }
    }
  }
  std::ranges::sort(reached, {}, &Node::sequence);
  for (const Node* node : reached) {
    for (const std::unique_ptr<Rule>& rule : node->rules) {
      if (targets.contains(&rule->input())) {
        targets.insert(node);
      }
    }
  }
  return targets;
}

}  // namespace

Tensor require_grad(const Tensor& tensor) {
  if (!is_inexact(tensor.dtype())) {
    refuse("only floating and complex tensors can require a gradient, not {}", text(tensor));
  }
  if (tensor.requires_grad()) {
    return tensor;
  }
  TensorImpl& impl = tensor.impl();
  if (tensor.is_view()) {
    const Ref<TensorImpl> former_base(std::exchange(impl.base, &impl));
  }
  impl.history = Ref<History>(new Node(tensor, {}));
  as_node(*impl.history).is_leaf = true;
  impl.requires_grad = 1;
  ++impl.epoch;
  return tensor;
}

void backward(const Tensor& output) {
  if (output.numel() != 1 || is_complex(output.dtype())) {
    refuse("backward needs one real number, not {}; give grad a cotangent instead", text(output));
  }
  const Ref<History> root = required_history(output, "the output");
  const GradMode off(false);
  Pass pass;
  pass.send(as_node(*root), full(output.sizes(), 1, output.dtype(), output.device()));
  pass.run([](const Node&) { return true; },
           [](Node& node, Tensor gradient) {
             if (node.is_leaf) {
               accumulate(node, std::move(gradient));
             }
           });
}

Tensor grad_of(const Tensor& leaf) {
  const Node& node = leaf_node(leaf);
  const std::scoped_lock lock(leaf_mutex);
  return node.accumulated;
}

void clear_grad(const Tensor& leaf) {
  Node& node = leaf_node(leaf);
  const std::scoped_lock lock(leaf_mutex);
  node.accumulated = {};
}

std::vector<Tensor> grad(TensorList outputs, TensorList cotangents, TensorList inputs,
                         bool create_graph) {
  if (outputs.size() != cotangents.size()) {
    refuse("{} outputs need as many cotangents, not {}", outputs.size(), cotangents.size());
  }
  const GradMode mode(create_graph);
  Pass pass;
  std::vector<const Node*> roots;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!same(outputs[i].sizes(), cotangents[i].sizes())) {
      refuse("the cotangent {} does not fit the output {}", text(cotangents[i]), text(outputs[i]));
    }
    Node& root = as_node(*required_history(outputs[i], "the output"));
    pass.send(root, cotangents[i]);
    roots.push_back(&root);
  }
  std::unordered_multimap<const Node*, std::size_t> positions;
  std::unordered_set<const Node*> targets;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Node* target = &as_node(*required_history(inputs[i], "the input"));
    positions.emplace(target, i);
    targets.insert(target);
  }

  const auto wanted = nodes_between(std::move(roots), std::move(targets));
  std::vector<Tensor> gradients(inputs.size());
  pass.run([&](const Node& node) { return wanted.contains(&node); },
           [&](const Node& node, const Tensor& gradient) {
             for (auto [match, end] = positions.equal_range(&node); match != end; ++match) {
               gradients[match->second] = gradient;
             }
           });
  return gradients;
}

}  // namespace assay::reference
