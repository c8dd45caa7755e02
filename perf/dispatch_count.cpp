#include <assay/case.h>

int main(int argc, char** argv) { return assay::run_cases(argc, argv); }
