// What is known of PyTorch's operators by name, whether or not they are in the catalogue.
// The reader of traces needs it, to make sense of the calls that it finds inside a call.
#pragma once

#include <array>
#include <string_view>

namespace assay::opinfo {

/// PyTorch defines it by the other operators that it calls, so a backend need not have it.
bool is_composite(std::string_view name);

/// It makes a view, allocates or answers a question. It computes only if a call inside it does, as
/// when `reshape` has to copy.
bool is_passive(std::string_view name);

/// Python's arithmetic operators pass it a number as a 0-dim tensor.
bool takes_wrapped_number(std::string_view name);

/// It computes the gradient of another operator.
bool is_backward(std::string_view name);

/// It applies another operator to each member of its lists.
bool is_foreach(std::string_view name);

/// What an operator on lists calls for each member, where it has no kernel for all at once.
struct MemberCall {
  std::string_view name;       ///< Empty if there is no such call.
  bool has_own_number = true;  ///< A number that it is given is the member's, from a list of them.
};
MemberCall member_call_of(std::string_view name);

/// An operator that joins a list takes one of these views, of a member or of its result.
inline constexpr auto views_in_joining =
    std::to_array<std::string_view>({"narrow", "view", "expand"});

/// Its second argument is a list of optional indices and masks.
bool takes_subscripts(std::string_view name);

/// The calls that such an operator makes.
namespace subscripting {
inline constexpr std::string_view implementation =
    "_index_put_impl_";  ///< Makes the others, if it is there.
inline constexpr std::string_view fill_under_mask = "masked_fill_";
inline constexpr std::string_view pad_index = "reshape";
inline constexpr std::string_view move_axes_to_front = "permute";
inline constexpr std::string_view mask_to_indices = "nonzero";
}  // namespace subscripting

}  // namespace assay::opinfo
