// What every file of this folder needs. <topic>.cpp defines
//
//   std::vector<OpInfo> <topic>_families();
//
// and the build finds it.
#pragma once

#include <vector>

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/samples/draw.h"
