#pragma once

namespace assay {

/// Takes back all that `add_schema` has added. Nothing may refer to those schemas any longer.
void remove_added_schemas();

}  // namespace assay
