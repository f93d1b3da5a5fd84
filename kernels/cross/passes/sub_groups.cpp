#include "kernels/cross/passes/sub_groups.hpp"
