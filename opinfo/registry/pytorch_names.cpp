#include "assay/opinfo/registry/pytorch_names.h"

#include <algorithm>
#include <set>

#include "assay/api/schema.h"
#include "assay/platform/names.h"

namespace assay::opinfo {
namespace {

// PyTorch has a composite kernel for each of these: most are CompositeImplicitAutograd.
constexpr std::string_view computing_composites =
    "__and__ __iand__ __ior__ __ixor__ __or__ __xor__ _batch_norm_impl_index _convolution "
    "_convolution_mode _fused_rms_norm _pad_circular _pad_enum _scaled_dot_product_attention_math "
    "_unsafe_index _unsafe_index_put _weight_norm absolute adaptive_avg_pool1d "
    "adaptive_avg_pool2d adaptive_avg_pool3d adaptive_max_pool1d arccos arcsin arctan arctan2 "
    "argsort argwhere avg_pool1d batch_norm bilinear cartesian_prod cdist clip clip_ column_stack "
    "concat concatenate conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d "
    "cosine_embedding_loss cosine_similarity cross_entropy_loss cumprod_backward diag "
    "diagonal_backward diff divide divide_ dstack einsum embedding_backward embedding_bag fft_fft "
    "fft_fft2 fft_fftn fft_fftshift fft_ifft fft_ifft2 fft_ifftn fft_ifftshift fft_irfft "
    "fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftn fill_diagonal_ flatten_dense_tensors "
    "fliplr flipud float_power frobenius_norm gather_backward ger greater greater_equal "
    "grid_sampler group_norm gru gru_cell hinge_embedding_loss hstack index_select_backward inner "
    "instance_norm isclose isfinite kl_div kron l1_loss layer_norm less less_equal "
    "lift_fresh_copy linalg_matmul linalg_matrix_norm linalg_multi_dot linalg_norm linalg_vecdot "
    "linear log_sigmoid log_softmax lstm lstm_cell margin_ranking_loss masked_select_backward "
    "matmul max_pool1d max_pool1d_with_indices max_pool2d max_pool3d multiply multiply_ nanmean "
    "negative new_full new_ones nll_loss nll_loss2d nll_loss_nd nonzero_numpy norm_except_dim "
    "not_equal one_hot outer pad pad_sequence pairwise_distance pdist prelu rand_like randint "
    "randint_like randn_like relu6 relu6_ repeat_interleave rms_norm rnn_relu rnn_relu_cell "
    "rnn_tanh rnn_tanh_cell scaled_dot_product_attention selu selu_ softmax special_erf "
    "special_erfc special_expit special_expm1 special_log1p special_log_softmax special_logsumexp "
    "special_softmax square square_ stft subtract subtract_ take_along_dim tensordot tile "
    "triplet_margin_loss true_divide true_divide_ value_selecting_reduction_backward vstack ";

constexpr std::string_view passive_composites =
    "_autocast_to_full_precision _autocast_to_reduced_precision _has_compatible_shallow_copy_type "
    "_nnpack_available _use_cudnn_rnn_flatten_weight adjoint alpha_dropout alpha_dropout_ "
    "atleast_1d atleast_2d atleast_3d broadcast_tensors broadcast_to can_cast chunk conj "
    "contiguous cudnn_is_acceptable data dim dropout dropout_ dsplit empty_permuted expand_as "
    "feature_alpha_dropout feature_alpha_dropout_ feature_dropout feature_dropout_ flatten hsplit "
    "imag is_complex is_conj is_contiguous is_floating_point is_leaf is_neg is_nonzero "
    "is_same_size is_signed item lift_fresh mH mT matrix_H meshgrid moveaxis movedim narrow "
    "new_empty new_empty_strided numel numpy_T output_nr positive promote_types ravel real "
    "requires_grad_ reshape reshape_as resize_as_ resolve_conj resolve_neg result_type size "
    "storage_offset stride sum_to_size swapaxes swapaxes_ swapdims swapdims_ tensor_split to "
    "type_as unflatten unflatten_dense_tensors unsafe_chunk unsafe_split unsafe_split_with_sizes "
    "view_as vsplit ";

/// Beside the catalogue's views.
constexpr std::string_view passive_kernels =
    "_conj _local_scalar_dense _neg_view _unsafe_view as_strided_ detach_ empty empty_like "
    "empty_strided is_pinned is_set_to record_stream resize_ set_ squeeze_ sym_is_contiguous "
    "sym_numel sym_size sym_storage_offset sym_stride t_ transpose_ unsqueeze_ view_as_complex "
    "view_as_real ";

constexpr std::string_view foreach_prefix = "_foreach_";

using Names = std::set<std::string_view>;

Names names_in(std::string_view first, std::string_view second) {
  Names names;
  for (const std::string_view list : {first, second}) {
    std::ranges::copy(split(trim(list), ' '), std::inserter(names, names.end()));
  }
  return names;
}

}  // namespace

bool is_composite(std::string_view name) {
  static const Names names = names_in(computing_composites, passive_composites);
  return names.contains(name);
}

bool is_passive(std::string_view name) {
  static const Names names = [] {
    Names passive = names_in(passive_composites, passive_kernels);
    for (const Schema& schema : schemas()) {
      if (schema.form == Form::view) {
        passive.insert(schema.operator_name());
      }
    }
    return passive;
  }();
  return names.contains(name);
}

bool takes_wrapped_number(std::string_view name) {
  return name == "add" || name == "sub" || name == "mul" || name == "div" || name == "floor_divide";
}

bool is_backward(std::string_view name) { return name.find("_backward") != std::string_view::npos; }

bool is_foreach(std::string_view name) { return name.starts_with(foreach_prefix); }

MemberCall member_call_of(std::string_view name) {
  if (name == "stack") {
    return {"unsqueeze"};
  }
  if (name == "_foreach_norm") {
    return {"linalg_vector_norm", /*has_own_number=*/false};
  }
  return {is_foreach(name) ? name.substr(foreach_prefix.size()) : ""};
}

bool takes_subscripts(std::string_view name) {
  return name == "index" || name.starts_with("index_put");
}

}  // namespace assay::opinfo
